import { LRUCache } from 'lru-cache';
import type { Copy } from './copy.ts';
import type { Id } from './keys.ts';

/** One kind's part of the memory tier. */
export interface Shelf<V> {
  get(id: Id): Copy<V> | undefined;
  put(id: Id, copy: Copy<V>): void;
  drop(id: Id): void;
  /** Empties it for good. */
  close(): void;
}

export const noShelf: Shelf<never> = { get: () => undefined, put: () => {}, drop: () => {}, close: () => {} };

/** What an entry costs beyond its bytes: the objects around it and its places in the maps. */
const OVERHEAD_BYTES = 500;

/** The tier inside the process: one budget and one order of eviction for every kind. */
export class Memory {
  readonly #order: LRUCache<Copy, { copies: Map<Id, Copy>; id: Id }>;

  constructor(maxBytes: number) {
    this.#order = new LRUCache({ maxSize: maxBytes, dispose: ({ copies, id }) => copies.delete(id) });
  }

  get bytes(): number {
    return this.#order.calculatedSize;
  }

  /** `weight` is how many times the length of its bytes a decoded value takes. */
  shelf<V>(weight: number): Shelf<V> {
    const order = this.#order;
    const copies = new Map<Id, Copy<V>>();
    let open = true;

    function drop(id: Id): void {
      const held = copies.get(id);
      if (held) order.delete(held);
    }

    return {
      get(id) {
        const copy = copies.get(id);
        if (copy) order.get(copy);
        return copy;
      },
      put(id, copy) {
        const held = copies.get(id);
        // A late fill never replaces a newer copy.
        if (!open || (held?.epoch === copy.epoch && held.stamp > copy.stamp && held.loadedAt >= copy.loadedAt)) return;
        drop(id);
        const size = copy.size * weight + 8 * copy.tags.length + String(id).length + OVERHEAD_BYTES;
        if (order.set(copy, { copies, id }, { size }).has(copy)) copies.set(id, copy);
      },
      drop,
      close() {
        open = false;
        for (const id of copies.keys()) drop(id);
      },
    };
  }
}
