import type { Stamped } from './freshness/floors.ts';
import type { Codec, Source } from './types.ts';

/** What a copy says of itself. */
export interface Label extends Omit<Stamped, 'passedAt'> {
  /** When its load began, in ms since 1970. The TTL counts from here, wherever the copy goes. */
  loadedAt: number;
}

/** One state of a value. */
export interface Copy<V = unknown> extends Label, Stamped {
  value: V;
  /** The length of its bytes. */
  size: number;
}

export interface Found<V> {
  copy: Copy<V>;
  source: Source;
}

/** A copy that has just been made. One that must not be cached has no bytes. */
export interface Made<V> {
  copy: Copy<V>;
  bytes: Buffer | undefined;
}

/** The bytes are the stamp and the load's time as doubles, the number of tags, the tags, and then the value. */
export const IDENTITY_BYTES = 16;
const TAGS_AT = IDENTITY_BYTES + 4;

export function pack<V>({ stamp, loadedAt, tags }: Label, value: V, codec: Codec<V>): Buffer {
  const encoded = codec.encode(value);
  const valueAt = TAGS_AT + 4 * tags.length;
  const bytes = Buffer.allocUnsafeSlow(valueAt + encoded.length);
  bytes.writeDoubleBE(stamp, 0);
  bytes.writeDoubleBE(loadedAt, 8);
  bytes.writeUInt32BE(tags.length, IDENTITY_BYTES);
  for (const [n, tag] of tags.entries()) bytes.writeInt32BE(tag, TAGS_AT + 4 * n);
  bytes.set(encoded, valueAt);
  return bytes;
}

export function unpack<V>(bytes: Buffer, epoch: string, codec: Codec<V>): Copy<V> {
  const valueAt = TAGS_AT + 4 * bytes.readUInt32BE(IDENTITY_BYTES);
  if (valueAt > bytes.length) throw new RangeError('These bytes are not a copy.');
  const tags = new Array<number>((valueAt - TAGS_AT) / 4);
  for (let n = 0; n < tags.length; n++) tags[n] = bytes.readInt32BE(TAGS_AT + 4 * n);
  return {
    epoch,
    stamp: bytes.readDoubleBE(0),
    tags,
    passedAt: -1,
    // Another machine's clock may be ahead.
    loadedAt: Math.min(bytes.readDoubleBE(8), Date.now()),
    value: codec.decode(bytes.subarray(valueAt)),
    size: bytes.length,
  };
}
