import { LRUCache } from 'lru-cache';
import { reaches, type Stamp } from '../freshness/freshness.ts';
import { type Copy, remainingMs } from './copy.ts';

/** The tier inside the process. */
export interface Memory {
  get(id: number, floor: Stamp): Copy | undefined;
  put(id: number, copy: Copy): void;
  drop(id: number): void;
  readonly bytes: number;
}

export const noMemory: Memory = { get: () => undefined, put: () => {}, drop: () => {}, bytes: 0 };

/** What an entry costs beyond its body: the objects around it and its place in the LRU. */
export const ENTRY_OVERHEAD_BYTES = 400;

/** A small Buffer is usually a slice of a larger one, which it would keep alive beyond the byte limit. */
export function unpooled(bytes: Buffer): Buffer {
  const own = Buffer.allocUnsafeSlow(bytes.length);
  bytes.copy(own);
  return own;
}

export class LruMemory implements Memory {
  readonly #copies: LRUCache<number, Copy>;
  readonly #ttlMs: number;

  constructor(maxBytes: number, ttlMs: number) {
    this.#copies = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (copy) => copy.body.length + ENTRY_OVERHEAD_BYTES,
    });
    this.#ttlMs = ttlMs;
  }

  get bytes(): number {
    return this.#copies.calculatedSize;
  }

  /** The pages held, starting with the next to be evicted. */
  get ids(): number[] {
    return [...this.#copies.rkeys()];
  }

  get(id: number, floor: Stamp): Copy | undefined {
    const copy = this.#copies.get(id);
    return copy && reaches(copy, floor) && remainingMs(copy, this.#ttlMs) > 0 ? copy : undefined;
  }

  put(id: number, copy: Copy): void {
    if (remainingMs(copy, this.#ttlMs) <= 0) return;
    this.#copies.set(id, {
      epoch: copy.epoch,
      version: copy.version,
      loadedAt: copy.loadedAt,
      body: unpooled(copy.body),
    });
  }

  drop(id: number): void {
    this.#copies.delete(id);
  }
}
