import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from './failure.ts';

/** Asks until `probe` gives something truthy. An error counts as "not yet", unless it is a `Failure`. */
export async function until<T>(what: string, probe: () => T | Promise<T>, limitMs = 30_000): Promise<NonNullable<T>> {
  const deadline = performance.now() + limitMs;
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 1.3, 150)) {
    let cause: unknown;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      if (error instanceof Failure) throw error;
      cause = error;
    }
    if (performance.now() > deadline)
      throw new Failure(`Gave up waiting for ${what} after ${limitMs / 1000} s.`, { cause });
    await sleep(pauseMs);
  }
}
