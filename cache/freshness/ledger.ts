import type { Floors, Sighting } from './floors.ts';
import { OUTWAIT_MS } from './lease.ts';

/** One committed transaction. */
export interface Transaction extends Sighting {
  tags: number[];
  /** On the monotonic clock, and so after its commit. */
  heardAt: number;
  /** The peer that announced it, unless this instance knows of a lower tick. */
  from: string | undefined;
}

/** Longer than the time between two entries in the database's history, which are dated from here. */
const KEPT_MS = 5000;

/** The changes of the last few seconds. One that is both announced and polled raises its floors once. */
export class Ledger {
  readonly #floors: Floors;
  readonly #recent = new Map<number, Transaction>();
  readonly #unannounced = new Set<Transaction>();

  constructor(floors: Floors) {
    this.#floors = floors;
  }

  get(xid: number): Transaction | undefined {
    return this.#recent.get(xid);
  }

  /** Each transaction's tick. */
  get ticks(): Record<string, number> {
    return Object.fromEntries(this.#recent.values().map(({ xid, tick }) => [`x${xid}`, tick]));
  }

  learn(xid: number, tick: number, tags: number[], from?: string): void {
    // The announcer's floor is at its own tick, so a load here must be stamped that high for it to use the copy.
    this.#floors.hear(tick);
    const known = this.#recent.get(xid);
    if (known && known.tick <= tick) return;
    const change = known ?? { xid, tick, tags, heardAt: performance.now(), from };
    if (known) Object.assign(known, { tick, from });
    else this.#floors.raise(change, tags);
    this.#recent.set(xid, change);
    this.#unannounced.add(change);
  }

  /** Only changes that a poll has passed, since the list of peers must have been read after their commit. */
  takeUnannounced(): Transaction[] {
    const due = [...this.#unannounced].filter(({ tick }) => tick <= this.#floors.polled);
    for (const change of due) this.#unannounced.delete(change);
    return due;
  }

  forgetOld(): void {
    const now = performance.now();
    for (const change of this.#unannounced) if (now - change.heardAt > OUTWAIT_MS) this.#unannounced.delete(change);
    for (const { xid, heardAt } of this.#recent.values()) {
      if (now - heardAt < KEPT_MS) break;
      this.#recent.delete(xid);
    }
  }

  reset(epoch: string): void {
    this.#floors.reset(epoch);
    this.#recent.clear();
    this.#unannounced.clear();
  }
}
