/** More acknowledgements of one product than can arrive during one read of it. */
const KEPT = 64;

/** Judges reads as they are reported, in bounded memory. */
export class Witness {
  reads = 0;
  staleReads = 0;
  readonly #acknowledged = new Map<number, { version: number; at: number }[]>();

  write(id: number, version: number, acknowledgedAt: number): void {
    this.#acknowledged.set(id, [
      ...(this.#acknowledged.get(id) ?? []).slice(1 - KEPT),
      { version, at: acknowledgedAt },
    ]);
  }

  /** True if the read began after a newer version had been acknowledged. */
  read(id: number, version: number, beganAt: number): boolean {
    const stale = this.#acknowledged.get(id)?.some((write) => write.at < beganAt && write.version > version) ?? false;
    this.reads++;
    this.staleReads += Number(stale);
    return stale;
  }
}
