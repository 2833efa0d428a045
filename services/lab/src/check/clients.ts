import { setTimeout as sleep } from 'node:timers/promises';
import type { Undo } from '../faults/fault.ts';
import { seededRandom } from '../random.ts';

type Step = (random: () => number) => Promise<unknown>;

/** Repeats each step in a client of its own, with pauses that average `pauseMs`, until the result is called. */
type Repeat = (pauseMs: number, ...steps: Step[]) => Undo;

/** Each client that it starts draws from a series of its own. */
export function repeater(seed: number): Repeat {
  let clients = 0;
  return (pauseMs, ...steps) => {
    let going = true;
    const done = Promise.all(
      steps.map(async (step) => {
        const random = seededRandom(seed + clients++);
        while (going) {
          await step(random);
          if (pauseMs > 0) await sleep(random() * 2 * pauseMs);
        }
      }),
    );
    done.catch(() => {}); // Stopping reports it.
    return () => {
      going = false;
      return done;
    };
  };
}

export const each = (length: number, step: (n: number, random: () => number) => Promise<unknown>): Step[] =>
  Array.from({ length }, (_, n) => (random) => step(n, random));
