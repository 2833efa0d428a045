import { randomBytes } from 'node:crypto';
import { isLosslessNumber, isNumber } from 'lossless-json';

/** A rising series of values for one field. Mark 0 is the value that it had. */
export interface Markers {
  valueOf(mark: number): unknown;
  /** NaN for a value that is not in the series. */
  markOf(value: unknown): number;
}

/** Leaves room to count up without losing a digit. */
const LARGEST = 1e15;

/** Undefined for a value that cannot hold a marker. Text that holds a number, as SQL decimals often do, goes on holding one. */
export function markersFor(original: unknown): Markers | undefined {
  const isText = typeof original === 'string';
  if (!isText && !isLosslessNumber(original)) return undefined;
  const first = isNumber(String(original)) ? Number(String(original)) : Number.NaN;

  if (Math.abs(first) < LARGEST) {
    const base = Math.floor(first);
    return {
      valueOf: (mark) => (mark === 0 ? original : isText ? String(base + mark) : base + mark),
      markOf(value) {
        const number = isNumber(String(value)) ? Number(String(value)) : Number.NaN;
        if (number === first) return 0;
        return Number.isInteger(number) && number > first ? number - base : Number.NaN;
      },
    };
  }
  if (!isText) return undefined;

  // Different for each id and each run, for the sake of unique columns and of copies left by an earlier run.
  const prefix = `check-${randomBytes(3).toString('hex')}-`;
  return {
    valueOf: (mark) => (mark === 0 ? original : prefix + mark),
    markOf: (value) => (value === original ? 0 : Number(String(value).split(prefix)[1])),
  };
}
