import type { Stamp } from '../freshness/freshness.ts';

/** One state of a page, ready to send. */
export interface Copy extends Stamp {
  /** Empty when there is no such page. */
  body: Buffer;
  /** When the database was read, in ms since 1970. The TTL counts from here, wherever the copy goes. */
  loadedAt: number;
}

export function remainingMs(copy: Copy, ttlMs: number): number {
  // Version 0 is a page that never existed. Keeping those would let made-up ids fill the cache.
  return copy.version === 0 ? 0 : Math.min(copy.loadedAt + ttlMs - Date.now(), ttlMs);
}
