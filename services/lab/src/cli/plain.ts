/** Control characters but the line feed and the tab, and the marks that reorder the text around them. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Text that a terminal shows and does not obey. The escapes are JSON's, so JSON keeps its meaning too. */
export const plain = (text: string): string =>
  text.replace(UNSAFE, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The same, for text that has to stay on its line. */
export const plainLine = (text: string): string => plain(text).replaceAll('\n', '\\n').replaceAll('\t', ' ');
