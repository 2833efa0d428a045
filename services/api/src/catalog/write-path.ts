// The shop's write path in every stage: take the lock, commit, release the lock, mend the cache, pass the barrier.
import { Unavailable } from 'shelflife/cache';
import { rolledBackWith } from '../db/database.ts';
import type { Change, Result } from './change.ts';
import type { Commit, Committed } from './commit.ts';
import { type Hold, turns } from './turns.ts';

export interface Acknowledged {
  result: Result;
  lsn: string | undefined;
  epoch: string;
}

/** Milliseconds that a write spent at each step. */
export type WriteSpent = Partial<Record<'lock' | 'primary' | 'barrier', number>>;

/** When this resolves, the write may be acknowledged. */
export type Write = (change: Change, spent: WriteSpent) => Promise<Acknowledged>;

/** Tells the cache of one product's commit, and gives the epoch that its versions belong to. */
export type Publish = (committed: Committed) => Promise<string>;

export interface WriteParts {
  /** Undefined leaves each write to Postgres's row lock alone. */
  hold: Hold | undefined;
  commit: Commit;
  publish: Publish;
}

interface Pending {
  change: Change;
  spent: WriteSpent;
  began: number;
}

export function writePath({ hold, commit, publish }: WriteParts): Write {
  /** Resolves at the commit, with each answer still to pass the barrier. */
  async function commitAll(writes: Pending[]): Promise<Promise<Acknowledged>[]> {
    const sentAt = performance.now();
    for (const { spent, began } of writes) spent.lock = sentAt - began;
    let committed: Committed;
    try {
      committed = await commit(writes.map(({ change }) => change));
    } catch (error) {
      // Postgres has rejected one of them, which must not fail the others.
      if (writes.length > 1 && rolledBackWith(error) && !(error instanceof Unavailable)) return writes.map(alone);
      throw error;
    } finally {
      for (const { spent } of writes) spent.primary = performance.now() - sentAt;
    }

    const committedAt = performance.now();
    const published = publish(committed);
    return writes.map(async ({ spent }, n) => {
      const epoch = await published;
      spent.barrier = performance.now() - committedAt;
      return { result: committed.results[n] as Result, lsn: committed.lsn, epoch };
    });
  }

  async function alone(write: Pending): Promise<Acknowledged> {
    return (await commitAll([write]))[0] as Promise<Acknowledged>;
  }

  const inTurn = hold && turns(hold, commitAll);
  return (change, spent) => {
    const write = { change, spent, began: performance.now() };
    return inTurn && change.id !== undefined ? inTurn(change.id, write) : alone(write);
  };
}
