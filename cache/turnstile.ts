import { Unavailable } from './unavailable.ts';
import { within } from './within.ts';

export type Turnstile = <T>(work: () => Promise<T>) => Promise<T>;

const WAIT_MS = 2000;

/** Lets `most` pieces of work run at once. The rest wait in line, and are refused if no turn comes. */
export function turnstile(most: number): Turnstile {
  const line = new Set<() => void>();
  let running = 0;

  async function awaitTurn(): Promise<void> {
    let admit = (): void => {};
    const turn = new Promise<void>((resolve) => (admit = resolve));
    line.add(admit);
    await within(turn, WAIT_MS);
    if (line.delete(admit)) throw new Unavailable('Nothing can be cached now, and too many reads are waiting.');
  }

  return async (work) => {
    if (running < most) running++;
    else await awaitTurn();
    try {
      return await work();
    } finally {
      const [next] = line;
      if (next && line.delete(next)) next();
      else running--;
    }
  };
}
