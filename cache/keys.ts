import type { Key } from './types.ts';

/** A key in a form that a Map can hold. 7, '7' and [7] are three keys. */
export type Id = string | number;

const MAX_KEY_LENGTH = 8192;
const [BRACKET, QUOTE] = [0x5b, 0x22];

const isPart = (part: unknown): boolean => typeof part === 'string' || Number.isFinite(part);

/** A number, or a string that cannot be taken for JSON, stands for itself, so that a hit builds nothing. */
export function idOf(key: Key): Id {
  if (typeof key === 'string') {
    const first = key.charCodeAt(0);
    if (first !== BRACKET && first !== QUOTE && key.length <= MAX_KEY_LENGTH) return key;
  } else if (Number.isFinite(key)) {
    return key as number;
  } else if (!Array.isArray(key) || ![...key].every(isPart)) {
    throw new TypeError('A key must be a string, a finite number, or an array of those.');
  }
  const json = JSON.stringify(key);
  if (json.length > MAX_KEY_LENGTH) throw new RangeError(`A key must be at most ${MAX_KEY_LENGTH} characters.`);
  return json;
}
