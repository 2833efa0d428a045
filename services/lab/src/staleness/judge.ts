// The lab's one judge of staleness. It imports nothing from the lab, so that every folder can use it.
import { LRUCache } from 'lru-cache';

/** What a stale read should have shown. */
export interface Missed<Note> {
  /** The earliest write that the read lacks. */
  mark: number;
  note: Note;
  /** How long that write had been due when the read began. */
  staleMs: number;
}

interface Due<Note> {
  mark: number;
  at: number;
  note: Note;
  /** When it was recorded or last missed, in calls to the judge. */
  usedAt: number;
}

/** More writes to one key than are acknowledged during one read of it. */
const WRITES_PER_KEY = 256;
const WRITES_IN_ALL = 250_000;

/**
 * A read is stale if a write with a higher mark was due before the read began. A mark is any number that rises with
 * each write to a key, such as a version. Times are in ms, on one clock.
 *
 * It keeps no reads, and forgets the writes that were used least recently. Forgetting can hide or shorten a stale read,
 * and can never accuse a fresh one.
 */
export class StalenessJudge<Note = void> {
  reads = 0;
  staleReads = 0;
  longestStaleMs = 0;
  /** Each key's writes, earliest first. */
  readonly #due = new LRUCache<string | number, Due<Note>[]>({
    maxSize: WRITES_IN_ALL,
    sizeCalculation: (writes) => writes.length,
  });
  #calls = 0;

  get staleShare(): number {
    return this.reads && this.staleReads / this.reads;
  }

  /** `dueAt` is when it was acknowledged, plus any time that it has to show. A read that misses it gets `note` back. */
  write(key: string | number, mark: number, dueAt: number, note: Note): void {
    requireNumbers(mark, dueAt);
    const writes = [...(this.#due.get(key) ?? [])];
    const place = writes.findLastIndex(({ at }) => at <= dueAt) + 1;
    writes.splice(place, 0, { mark, at: dueAt, note, usedAt: ++this.#calls });
    if (writes.length > WRITES_PER_KEY) {
      const idlest = writes.reduce((a, b) => (a.usedAt < b.usedAt ? a : b));
      writes.splice(writes.indexOf(idlest), 1);
    }
    this.#due.set(key, writes);
  }

  /** Undefined if the read is fresh. */
  read(key: string | number, mark: number, beganAt: number): Missed<Note> | undefined {
    requireNumbers(mark, beganAt);
    this.reads++;
    const missed = this.#due.get(key)?.find((write) => write.mark > mark);
    if (!missed || missed.at >= beganAt) return undefined;
    // A copy that stays stale keeps this write remembered, however many follow it.
    missed.usedAt = ++this.#calls;
    const staleMs = beganAt - missed.at;
    this.staleReads++;
    this.longestStaleMs = Math.max(this.longestStaleMs, staleMs);
    return { mark: missed.mark, note: missed.note, staleMs };
  }
}

/** Every comparison with NaN is false, so it would pass as fresh. */
function requireNumbers(mark: number, time: number): void {
  if (typeof mark !== 'number' || Number.isNaN(mark) || !Number.isFinite(time))
    throw new RangeError(`Staleness cannot be judged from the mark ${mark} at the time ${time}.`);
}
