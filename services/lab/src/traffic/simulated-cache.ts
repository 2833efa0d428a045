import { Dependents } from './dependents.ts';
import { SECOND } from './log/times.ts';
import type { Size } from './options.ts';
import type { Keys } from './trace.ts';

export interface Setting {
  /** Infinity if copies never expire. */
  ttlSeconds: number;
  size: Size;
  /** Whether a write updates copies where they are, and leaves their age, instead of deleting them. */
  refresh: boolean;
}

/** A queue of keys that any of them can leave: a ring of links, closed by one node past the last key. */
class Queue {
  readonly #links: Int32Array;
  readonly #end: number;

  constructor(keys: number) {
    this.#links = new Int32Array(2 * keys + 2).fill(keys, 2 * keys);
    this.#end = keys;
  }

  /** The number of keys, if it is empty. */
  get first(): number {
    return this.#links[2 * this.#end + 1] as number;
  }

  push(key: number): void {
    const links = this.#links;
    const last = links[2 * this.#end] as number;
    links[2 * key] = last;
    links[2 * key + 1] = this.#end;
    links[2 * last + 1] = key;
    links[2 * this.#end] = key;
  }

  remove(key: number): void {
    const links = this.#links;
    const before = links[2 * key] as number;
    const after = links[2 * key + 1] as number;
    links[2 * before + 1] = after;
    links[2 * after] = before;
  }
}

/** An LRU cache that starts empty. A copy leaves, and frees its room, the moment that it is as old as the TTL. */
export class SimulatedCache {
  peakEntries = 0;
  peakBytes = 0;
  /** Whether a copy has yet expired or been evicted. From then on, having started empty makes little difference. */
  warm = false;
  readonly #ttl: number;
  readonly #maxEntries: number;
  readonly #maxBytes: number;
  readonly #sizes: Float64Array | undefined;
  readonly #held: Uint8Array;
  readonly #expiresAt: Float64Array;
  // Each is left out where the setting has no use for it.
  readonly #byUse: Queue | undefined;
  readonly #byAge: Queue | undefined;
  readonly #dependents: Dependents | undefined;
  #entries = 0;
  #bytes = 0;

  constructor(keys: Keys, { ttlSeconds, size, refresh }: Setting) {
    const count = keys.pathOf.length;
    this.#ttl = ttlSeconds * SECOND;
    this.#maxEntries = size.unit === 'entries' ? size.limit : Infinity;
    this.#maxBytes = size.unit === 'bytes' ? size.limit : Infinity;
    this.#sizes = keys.sizes;
    this.#held = new Uint8Array(count);
    this.#expiresAt = new Float64Array(count + 1).fill(Infinity, count);
    this.#byUse = size.limit < Infinity ? new Queue(count) : undefined;
    this.#byAge = ttlSeconds < Infinity ? new Queue(count) : undefined;
    this.#dependents = refresh ? undefined : new Dependents(keys);
  }

  /** True for a hit. Times must not fall. */
  read(key: number, time: number): boolean {
    const byAge = this.#byAge;
    while (byAge && (this.#expiresAt[byAge.first] as number) <= time) {
      this.#drop(byAge.first);
      this.warm = true;
    }
    if (this.#held[key] === 0) {
      this.#load(key, time);
      return false;
    }
    this.#byUse?.remove(key);
    this.#byUse?.push(key);
    return true;
  }

  write(path: number): void {
    this.#dependents?.written(path, this.#dropIfHeld);
  }

  #load(key: number, time: number): void {
    const size = this.#sizes?.[key] ?? 0;
    if (size > this.#maxBytes) return;
    while (this.#entries >= this.#maxEntries || this.#bytes + size > this.#maxBytes) {
      this.#drop((this.#byUse as Queue).first);
      this.warm = true;
    }
    this.#held[key] = 1;
    this.#expiresAt[key] = time + this.#ttl;
    this.#byUse?.push(key);
    this.#byAge?.push(key);
    this.#dependents?.loaded(key);
    this.#bytes += size;
    if (++this.#entries > this.peakEntries) this.peakEntries = this.#entries;
    if (this.#bytes > this.peakBytes) this.peakBytes = this.#bytes;
  }

  readonly #dropIfHeld = (key: number): void => {
    if (this.#held[key] === 1) this.#drop(key);
  };

  #drop(key: number): void {
    this.#held[key] = 0;
    this.#byUse?.remove(key);
    this.#byAge?.remove(key);
    this.#entries--;
    this.#bytes -= this.#sizes?.[key] ?? 0;
  }
}

/** Plays events, as a trace gives them, and counts the hits. */
export function play(
  blocks: Iterable<Float64Array>,
  cache: SimulatedCache,
  onRead?: (key: number, hit: boolean) => void,
): number {
  let hits = 0;
  for (const block of blocks) {
    for (let at = 0; at < block.length; at += 2) {
      const event = (block[at + 1] as number) | 0;
      if (event < 0) cache.write(~event);
      else {
        const hit = cache.read(event, block[at] as number);
        if (hit) hits++;
        onRead?.(event, hit);
      }
    }
  }
  return hits;
}
