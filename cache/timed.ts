import type { Spent } from './types.ts';

/** Adds the time that `work` takes to one step of `spent`. */
export function timed<T>(spent: Spent | undefined, step: keyof Spent, work: Promise<T>): Promise<T> {
  if (!spent) return work;
  const began = performance.now();
  return work.finally(() => {
    spent[step] = (spent[step] ?? 0) + performance.now() - began;
  });
}
