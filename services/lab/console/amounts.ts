// Numbers as people type them. Each reader throws a sentence for whatever could mean two things, or nothing.
import { count } from '../src/report.ts';

const MOST_CENTS = 2_000_000_000;
const DIGIT = /\p{Nd}/u;
const DOLLARS = /^(?:US\s?)?[$＄]|^USD|(?:(?:US\s?)?[$＄]|USD|dollars?)$/gi;
/** In threes, or as in India: 1,23,456. One kind of mark throughout. */
const GROUPED = /^[1-9]\d{0,2}(\D)(?:\d{2,3}\1)*\d{3}$/;

export const money = (cents: number): string =>
  (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

/** Unicode keeps every script's digits in a run from zero to nine. */
function digitValue(digit: string): string {
  let first = digit.codePointAt(0) as number;
  while (DIGIT.test(String.fromCodePoint(first - 1))) first--;
  return String(((digit.codePointAt(0) as number) - first) % 10);
}

/** ASCII digits, points and commas, with a space for each mark that can only be grouping. */
const plain = (typed: string): string =>
  typed
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(/\p{Nd}/gu, digitValue)
    .replace(/[．。]/g, '.')
    .replace(/[，،]/g, ',')
    .replace(/[\s'’٬_]+/g, ' ');

const ungrouped = (digits: string): number =>
  /^\d+$/.test(digits) || (GROUPED.test(digits) && /^[\d., ]+$/.test(digits)) ? Number(digits.replace(/\D/g, '')) : NaN;

export function readCents(typed: string): number {
  const text = plain(typed).replace(DOLLARS, '').trim();
  const currency = /(?!\$)\p{Sc}/u.exec(text);
  if (currency) throw new Error(`This shop’s prices are in dollars, not ${currency[0]}. Leave the sign out.`);
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(text)) {
    const [thousands, units] = [text.replace(/\D/, ''), Number(text.replace(',', '.')).toFixed(2)];
    throw new Error(`${text} could mean ${thousands} or ${units}. Type one of those.`);
  }
  // A mark with at most two digits after it is the decimal one, so it cannot also group.
  const [, whole = text, mark, fraction = ''] = /^(.*)([.,٫])(\d{0,2}|[-–])$/.exec(text) ?? [];
  const cents = ungrouped(whole || '0') * 100 + Number(fraction.replace(/\D/, '').padEnd(2, '0'));
  if (!DIGIT.test(text) || Number.isNaN(cents) || (mark && whole.includes(mark)))
    throw new Error('Give a price in dollars and cents, such as 12.50 or 12,50.');
  if (cents > MOST_CENTS) throw new Error(`A price can be at most ${money(MOST_CENTS)}.`);
  return cents;
}

/** `name` begins the sentence that refuses it. */
export function readWhole(name: string, typed: string, least: number, most: number): number {
  const value = ungrouped(plain(typed));
  if (value >= least && value <= most) return value;
  throw new Error(`${name} must be a whole number from ${count(least)} to ${count(most)}.`);
}
