// What a user can say about a log, and readers for the ways in which they type it.
import bytes from 'bytes';
import { InvalidArgumentError } from 'commander';
import * as parse from '../arguments.ts';

export const FORMATS = ['common', 'json', 'csv', 'keys'] as const;

export interface LogOptions {
  /** Picks requests by their path and query. Its groups, if it has any, name the object. */
  key?: RegExp;
  format?: (typeof FORMATS)[number];
  timeFormat?: string;
  timeField?: string;
  urlField?: string;
  methodField?: string;
  statusField?: string;
  bytesField?: string;
  /** Requests a second, for a log that has no times. */
  rate?: number;
}

export interface Size {
  /** Infinity for no limit. */
  limit: number;
  unit: 'entries' | 'bytes';
}

export const NO_LIMIT: Size = { limit: Infinity, unit: 'entries' };

const MAX_VALUES = 20;
const UNLIMITED = /^(none|unlimited|inf|infinite|infinity|∞)$/i;

/** "300,1200" and "30 s, 5 m" are two values each, and "10,000" is one: no value starts with a zero. */
function list(text: string): string[] {
  const values = text
    .replace(/(?<=\d),(?=0\d\d\b)|(?<=\d) (?=0\d\d\b|(?:[kmgt]i?b|b|[smhd]|min)\b)/gi, '')
    .split(/[\s,;]+/)
    .filter(Boolean);
  if (values.length === 0 || values.length > MAX_VALUES)
    throw new InvalidArgumentError(`Give from 1 to ${MAX_VALUES} values, with commas between.`);
  return values;
}

export const ttls = (text: string): number[] =>
  list(text).map((value) => (UNLIMITED.test(value) ? Infinity : parse.seconds(value)));

export const sizes = (text: string): Size[] =>
  list(text).map((value) => {
    if (UNLIMITED.test(value)) return NO_LIMIT;
    if (!/[bg]$/i.test(value)) return { limit: parse.positive(value), unit: 'entries' };
    const [, amount, prefix] = /^(\d+(?:\.\d+)?)([kmgt]?)i?b?$/i.exec(value) ?? [];
    const limit = bytes.parse(`${amount}${prefix}b`);
    if (!limit) throw new InvalidArgumentError('Give entries, such as 1000, or bytes with a unit, such as 64mb.');
    return { limit, unit: 'bytes' };
  });

export function pattern(text: string): RegExp {
  try {
    return new RegExp(text);
  } catch (error) {
    throw new InvalidArgumentError(`${(error as Error).message}.`);
  }
}
