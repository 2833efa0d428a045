/** Text from a log, made safe to show: short, with no character that a terminal would act on or hide. */
export function plain(text: string, length = 160): string {
  const short = text.length > length ? `${text.slice(0, length)}…` : text;
  return short.replace(/\p{C}/gu, (char) => (char === '\t' ? ' ' : `\\u{${char.codePointAt(0)?.toString(16)}}`));
}

export const quote = (value: unknown): string => `"${plain(String(value))}"`;
