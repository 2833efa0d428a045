import type { Keys } from './trace.ts';

const UNLISTED = -2;

/** For each path, the keys that were loaded since a write last reached it. A write costs only what it drops. */
export class Dependents {
  readonly #keys: Keys;
  readonly #first: Int32Array;
  readonly #next: Int32Array;

  constructor(keys: Keys) {
    this.#keys = keys;
    this.#first = new Int32Array(keys.parents.length).fill(-1);
    this.#next = new Int32Array(keys.pathOf.length).fill(UNLISTED);
  }

  loaded(key: number): void {
    const path = this.#keys.pathOf[key] as number;
    if (path < 0 || this.#next[key] !== UNLISTED) return;
    this.#next[key] = this.#first[path] as number;
    this.#first[path] = key;
  }

  /** Drops the keys of this path and of those above it. */
  written(path: number, drop: (key: number) => void): void {
    for (let at = path; at >= 0; at = this.#keys.parents[at] as number) {
      for (let key = this.#first[at] as number; key >= 0; key = this.#first[at] as number) {
        this.#first[at] = this.#next[key] as number;
        this.#next[key] = UNLISTED;
        drop(key);
      }
    }
  }
}
