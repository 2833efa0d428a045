/** Which state of a page something is. Versions compare only within one epoch of the database. */
export interface Stamp {
  epoch: string;
  version: number;
}

export type PageVersion = [id: number, version: number];

/** Pages that changed, as `changed_pages()` reports them. The epoch is null just after the database restarts. */
export interface Changes {
  epoch: string | null;
  pages: PageVersion[];
}

const CHUNK = 1024;

/** The latest known version of every page, in 8 bytes a page. A page that never existed is at 0. */
export class Floors {
  epoch = '';
  readonly #chunks = new Map<number, Float64Array>();

  of(id: number): Stamp {
    return { epoch: this.epoch, version: this.#chunks.get(Math.floor(id / CHUNK))?.[id % CHUNK] ?? 0 };
  }

  /** Floors only rise, so news may come late, twice or out of order. False if it is from another epoch. */
  raise({ epoch, pages }: Changes): boolean {
    if (epoch !== this.epoch) return false;
    for (const [id, version] of pages) {
      const index = Math.floor(id / CHUNK);
      const chunk = this.#chunks.get(index) ?? new Float64Array(CHUNK);
      chunk[id % CHUNK] = Math.max(chunk[id % CHUNK] ?? 0, version);
      this.#chunks.set(index, chunk);
    }
    return true;
  }

  reset(epoch: string): void {
    this.epoch = epoch;
    this.#chunks.clear();
  }
}
