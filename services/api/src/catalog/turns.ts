import { Unavailable } from 'shelflife/cache';

/** Runs `work` while this instance holds the product's lock. */
export type Hold = (id: number, work: () => Promise<void>) => Promise<void>;

/** Postgres checks every write, so one that cannot have the lock soon goes ahead without it. */
export const WRITE_LOCK = { ttlMs: 1000, waitMs: 500, checkedByDatabase: true };

/** Gives `item` a turn, and resolves with what `run` made of it. */
export type Turns<Item, Outcome> = (id: number, item: Item) => Promise<Outcome>;

const MAX_TOGETHER = 64;
const MAX_WAITING = 5000;
const WAIT_MS = 2000;

interface Waiter<Item, Outcome> {
  item: Item;
  deadline: number;
  resolve(outcome: Outcome | Promise<Outcome>): void;
  reject(error: unknown): void;
}

/**
 * The writers of one product wait in line in this instance, and all who are waiting when the lock comes share that
 * hold of it. `run` resolves when the lock may go, with the outcome of each item still to come.
 */
export function turns<Item, Outcome>(
  hold: Hold,
  run: (items: Item[]) => Promise<Promise<Outcome>[]>,
): Turns<Item, Outcome> {
  const lines = new Map<number, Waiter<Item, Outcome>[]>();
  let waiting = 0;
  const tooMany = (): Unavailable => new Unavailable('Too many writers are waiting for their turn.');

  async function takeTurn(line: Waiter<Item, Outcome>[]): Promise<void> {
    const due = line.findIndex(({ deadline }) => deadline > performance.now());
    const [late, together] = [line.splice(0, due < 0 ? line.length : due), line.splice(0, MAX_TOGETHER)];
    waiting -= late.length + together.length;
    for (const { reject } of late) reject(tooMany());
    if (together.length === 0) return;
    try {
      const outcomes = await run(together.map(({ item }) => item));
      for (const [n, { resolve }] of together.entries()) resolve(outcomes[n] as Promise<Outcome>);
    } catch (error) {
      for (const { reject } of together) reject(error);
    }
  }

  async function serve(id: number, line: Waiter<Item, Outcome>[]): Promise<void> {
    lines.set(id, line);
    while (line.length > 0) await hold(id, () => takeTurn(line));
    lines.delete(id);
  }

  return (id, item) =>
    new Promise((resolve, reject) => {
      if (waiting >= MAX_WAITING) return reject(tooMany());
      waiting++;
      const waiter = { item, deadline: performance.now() + WAIT_MS, resolve, reject };
      const line = lines.get(id);
      if (line) line.push(waiter);
      else void serve(id, [waiter]);
    });
}
