import { gzipSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import Negotiator from 'negotiator';

const MAX_BYTES = 16 * 2 ** 20;

/** Clients send the same few headers again and again. */
const preferences = new LRUCache<string, boolean>({
  max: 100,
  memoMethod: (header) =>
    new Negotiator({ headers: { 'accept-encoding': header } }).encoding(['gzip', 'identity']) === 'gzip',
});

export function wantsGzip(acceptEncoding: string | undefined): boolean {
  return acceptEncoding !== undefined && preferences.memo(acceptEncoding);
}

/** Compresses each version of a page once, whichever tier it comes from. */
export function pageCompressor(): (id: number, body: Buffer) => Buffer {
  const recent = new LRUCache<number, { plain: Buffer; packed: Buffer }>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ plain }) => plain.buffer.byteLength + 400,
  });

  return (id, body) => {
    const known = recent.get(id);
    if (known?.plain.equals(body)) return known.packed;
    // Both go in one block of their own size: as slices they would keep far larger blocks alive.
    const packed = gzipSync(body, { chunkSize: 2048 });
    const block = Buffer.allocUnsafeSlow(body.length + packed.length)
      .fill(body, 0, body.length)
      .fill(packed, body.length);
    recent.set(id, { plain: block.subarray(0, body.length), packed: block.subarray(body.length) });
    return packed;
  };
}
