import { gzipSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import Negotiator from 'negotiator';
import type { Copy } from '../cache/copy.ts';
import { ENTRY_OVERHEAD_BYTES, unpooled } from '../cache/memory.ts';

const MAX_BYTES = 8 * 2 ** 20;

/** Clients send the same few headers again and again. */
const preferences = new LRUCache<string, boolean>({
  max: 100,
  memoMethod: (header) =>
    new Negotiator({ headers: { 'accept-encoding': header } }).encoding(['gzip', 'identity']) === 'gzip',
});

export function wantsGzip(acceptEncoding: string | undefined): boolean {
  return acceptEncoding !== undefined && preferences.memo(acceptEncoding);
}

/** Compresses each copy of a page once, whichever tier it comes from. */
export function pageCompressor(): (id: number, copy: Copy) => Buffer {
  const recent = new LRUCache<number, Copy>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ body }) => body.length + ENTRY_OVERHEAD_BYTES,
  });

  return (id, { epoch, version, loadedAt, body }) => {
    const known = recent.get(id);
    // A new load counts as a new copy even at the same version, so the TTL bounds these bytes too.
    if (known?.loadedAt === loadedAt && known.version === version && known.epoch === epoch) return known.body;
    const packed = unpooled(gzipSync(body, { chunkSize: 2048 }));
    recent.set(id, { epoch, version, loadedAt, body: packed });
    return packed;
  };
}
