const WAL_PAGE_BYTES = 8192;
/** A few hours of samples. Past that the oldest, which is the one that gives the lag, is still right. */
const MOST_SAMPLES = 10_000;

/**
 * How long the primary has had something that the replica has not replayed, from samples of both log positions.
 * Postgres's own `replay_lag` is finer, but it stands still or vanishes when the replica stops reporting.
 */
export class LagClock {
  #waiting: { position: number; seenAtMs: number }[] = [];

  /** To the interval between samples, and never too high. */
  seconds(flushed: number, replayed: number, nowMs: number): number {
    this.#waiting = this.#waiting.filter(({ position }) => position > replayed && position <= flushed);
    // A flush that ends with a page may end inside a record, which no replica could replay yet.
    if (flushed > replayed && flushed % WAL_PAGE_BYTES !== 0 && this.#waiting.length < MOST_SAMPLES)
      this.#waiting.push({ position: flushed, seenAtMs: nowMs });
    return (nowMs - (this.#waiting[0]?.seenAtMs ?? nowMs)) / 1000;
  }
}
