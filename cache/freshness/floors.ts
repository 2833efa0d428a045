// A tick counts the transactions that had ended in a snapshot of the primary. A tag names rows.
// A tag's floor is the tick of a snapshot that saw its latest change.

/** Anything that was read from the database. Ticks compare only within one epoch. */
export interface Stamped {
  epoch: string;
  /** It shows every change that had committed by this tick. */
  stamp: number;
  tags: number[];
  /** The floors' revision at which it last passed. */
  passedAt: number;
}

/** A transaction, with the lowest tick at which anyone is known to have seen it. */
export interface Sighting {
  xid: number;
  tick: number;
}

/** The latest change is kept apart from the rest, because its tick can still fall. */
interface Floor {
  latest: Sighting;
  earlier: number;
}

/** Twice this many tags are remembered at most. */
const GENERATION = 100_000;
const SLOTS = 2 ** 13;

export class Floors {
  epoch = '';
  /** Rises whenever a copy that passed might no longer. */
  revision = 0;
  /** The highest tick that this instance has heard of. A load that begins now sees all of it. */
  heard = 0;
  /** Every change up to this tick is in the floors. */
  polled = 0;
  /** The floor of everything. Whatever is forgotten raises it, which may cost a miss and never a stale read. */
  #horizon = 0;
  #young = new Map<number, Floor>();
  #old = new Map<number, Floor>();
  #heardWhenOld = 0;
  /** Tags share these slots. Each holds the revision that last raised one, so a copy looks again only at tags that moved. */
  readonly #raisedAt = new Float64Array(SLOTS);

  passes(copy: Stamped): boolean {
    if (copy.passedAt === this.revision) return true;
    if (!this.passesWithout(copy, undefined)) return false;
    copy.passedAt = this.revision;
    return true;
  }

  /** Whether the copy would pass if transaction `xid` had not happened. */
  passesWithout({ epoch, stamp, tags, passedAt }: Stamped, xid: number | undefined): boolean {
    if (epoch !== this.epoch || stamp < this.#horizon) return false;
    if (stamp >= this.heard) return true;
    for (const tag of tags) {
      if ((this.#raisedAt[tag & (SLOTS - 1)] as number) <= passedAt) continue;
      const floor = this.#young.get(tag) ?? this.#old.get(tag);
      if (floor && (floor.earlier > stamp || (floor.latest.tick > stamp && floor.latest.xid !== xid))) return false;
    }
    return true;
  }

  /** The highest tick at which the copy is known to have been right. */
  currentThrough(copy: Stamped): number {
    return this.passes(copy) ? Math.max(copy.stamp, this.polled) : copy.stamp;
  }

  /** News may come late, twice or out of order. */
  raise(change: Sighting, tags: Iterable<number>): void {
    this.hear(change.tick);
    this.revision++;
    for (const tag of tags) {
      const floor = this.#young.get(tag) ?? this.#old.get(tag);
      this.#raisedAt[tag & (SLOTS - 1)] = this.revision;
      this.#young.set(tag, { latest: change, earlier: floor ? Math.max(floor.earlier, floor.latest.tick) : 0 });
    }
    if (this.#young.size < GENERATION) return;
    this.raiseAll(this.#heardWhenOld);
    [this.#old, this.#young, this.#heardWhenOld] = [this.#young, new Map(), this.heard];
  }

  raiseAll(tick: number): void {
    this.hear(tick);
    this.revision++;
    this.#horizon = Math.max(this.#horizon, tick);
  }

  hear(tick: number): void {
    this.heard = Math.max(this.heard, tick);
  }

  reset(epoch: string): void {
    this.epoch = epoch;
    this.revision++;
    this.heard = this.polled = this.#horizon = this.#heardWhenOld = 0;
    this.#young.clear();
    this.#old.clear();
  }
}

/** A snapshot is "xmin:xmax:running". Every id below xmax that is not running has ended. */
export function tickOf(snapshot: string): number {
  const [, xmax, running] = snapshot.split(':');
  return Number(xmax) - (running ? running.split(',').length : 0);
}
