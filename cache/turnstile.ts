import { Unavailable } from './unavailable.ts';
import { within } from './within.ts';

export type Turnstile = <T>(work: () => Promise<T>) => Promise<T>;

const [STALLED_MS, MAX_WAIT_MS] = [2000, 30_000];

/** Lets `most` pieces of work run at once. The rest wait in line for as long as work is getting done. */
export function turnstile(most: number): Turnstile {
  const line = new Set<() => void>();
  let running = 0;
  let succeeded = 0;

  async function awaitTurn(): Promise<void> {
    const { promise: turn, resolve: admit } = Promise.withResolvers<void>();
    line.add(admit);
    for (let waitedMs = 0; waitedMs < MAX_WAIT_MS; waitedMs += STALLED_MS) {
      const before = succeeded;
      await within(turn, STALLED_MS);
      if (!line.has(admit) || succeeded === before) break;
    }
    if (line.delete(admit)) throw new Unavailable('Nothing can be cached now, and too many reads are waiting.');
  }

  return async (work) => {
    if (running < most) running++;
    else await awaitTurn();
    try {
      const result = await work();
      succeeded++;
      return result;
    } finally {
      const [next] = line;
      if (next && line.delete(next)) next();
      else running--;
    }
  };
}
