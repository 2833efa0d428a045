const rotated = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));

/**
 * Postgres's `hashtext` on a little-endian machine, for UTF-8: Bob Jenkins's lookup3. It costs a trigger far less than
 * SHA-256 does, and hash indexes depend on it, so it does not change between versions.
 */
export function hashtext(text: string): number {
  const length = Buffer.byteLength(text);
  const last = length - (length % 12);
  const bytes = Buffer.alloc(last + 12);
  bytes.write(text);
  const seed = (0x9e3779b9 + 3923095 + length) | 0;
  let [a, b, c] = [seed, seed, seed];

  for (let at = 0; ; at += 12) {
    a = (a + bytes.readInt32LE(at)) | 0;
    b = (b + bytes.readInt32LE(at + 4)) | 0;
    c = (c + (bytes.readInt32LE(at + 8) << (at === last ? 8 : 0))) | 0;
    if (at === last) break;
    for (const bits of [4, 6, 8, 16, 19, 4]) [a, b, c] = [b, (c + b) | 0, (a - c) ^ rotated(c, bits)];
  }
  for (const bits of [14, 11, 25, 16, 4, 14, 24]) [a, b, c] = [b, ((c ^ b) - rotated(b, bits)) | 0, a];
  return b;
}
