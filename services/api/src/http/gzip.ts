import { gzipSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import Negotiator from 'negotiator';
import type { Page } from '../catalog/page.ts';

const MAX_BYTES = 8 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 300;

/** Clients send the same few headers again and again. */
const preferences = new LRUCache<string, boolean>({
  max: 100,
  memoMethod: (header) =>
    new Negotiator({ headers: { 'accept-encoding': header } }).encoding(['gzip', 'identity']) === 'gzip',
});

export function wantsGzip(acceptEncoding: string | undefined): boolean {
  return acceptEncoding !== undefined && preferences.memo(acceptEncoding);
}

/** Compresses each state of a page once, whichever tier it comes from. */
export function pageCompressor(): (id: number, page: Page) => Buffer {
  const recent = new LRUCache<number, { hash: string; packed: Buffer }>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ packed }) => packed.length + ENTRY_OVERHEAD_BYTES,
  });

  return (id, { hash, body }) => {
    const known = recent.get(id);
    if (known?.hash === hash) return known.packed;
    // zlib gives a slice of a larger Buffer, which would stay alive beyond the limit.
    const packed = Buffer.from(new Uint8Array(gzipSync(body, { chunkSize: 2048 })).buffer);
    recent.set(id, { hash, packed });
    return packed;
  };
}
