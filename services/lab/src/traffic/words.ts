import bytes from 'bytes';
import { count, percent } from '../report.ts';
import type { Result } from './sweep.ts';

export const share = (value: number): string => percent(value, 2);
export const memory = (value: number): string =>
  bytes.format(value, { decimalPlaces: 1, unitSeparator: ' ' }) as string;
export const some = (amount: number, one: string, many = `${one}s`): string =>
  `${count(amount)} ${amount === 1 ? one : many}`;

export function duration(seconds: number): string {
  if (seconds >= 3600 && seconds % 3600 === 0) return `${count(seconds / 3600)} h`;
  return seconds >= 60 && seconds % 60 === 0 ? `${count(seconds / 60)} min` : `${count(seconds)} s`;
}

export function sizeOf({ cacheSize, cacheSizeUnit }: Result): string {
  if (cacheSize === null) return 'no limit';
  return cacheSizeUnit === 'bytes' ? memory(cacheSize) : some(cacheSize, 'entry', 'entries');
}

export const peakOf = ({ peakBytes, peakEntries }: Result): string =>
  peakBytes === null ? some(peakEntries, 'entry', 'entries') : memory(peakBytes);

export function pairOf(result: Result): string {
  const room = result.cacheSize === null ? 'no limit on size' : `room for ${sizeOf(result)}`;
  return result.ttlSeconds === null ? room : `a ${duration(result.ttlSeconds)} TTL and ${room}`;
}

export function reasonFor(chosen: Result, highest: Result, pairs: number, closeEnough: number): string {
  const gives = `It hits ${share(chosen.hitRate)} of reads and holds ${peakOf(chosen)} at most.`;
  const points = `${closeEnough * 100} points`;
  if (pairs === 1) return gives;
  if (highest.hitRate === 0) return `${gives} None of these gets a hit, so a cache would do nothing for this traffic.`;
  if (chosen === highest) return `${gives} Nothing smaller in the table comes within ${points} of that.`;
  return `${gives} That is the least that comes within ${points} of the table's highest, ${share(highest.hitRate)}, which holds ${peakOf(highest)}.`;
}
