import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import TinyQueue from 'tinyqueue';
import { Failure } from '../../failure.ts';

const EVENT_BYTES = 16;
const BLOCK_EVENTS = 4096;

/** A file with no name, so it goes with the process however that ends. */
class Scratch {
  events = 0;
  readonly #fd: number;

  constructor() {
    const path = join(tmpdir(), `shelflife-${randomUUID()}`);
    this.#fd = onDisk(() => openSync(path, 'wx+', 0o600));
    unlinkSync(path);
  }

  append(pairs: Float64Array): void {
    onDisk(() => writeFileSync(this.#fd, pairs));
    this.events += pairs.length / 2;
  }

  /** Each block is overwritten by the next. */
  *blocks(from = 0, to = this.events): Generator<Float64Array, undefined> {
    const buffer = new Float64Array(2 * Math.min(BLOCK_EVENTS, to - from));
    for (let at = from; at < to; at += BLOCK_EVENTS) {
      const block = buffer.subarray(0, 2 * Math.min(BLOCK_EVENTS, to - at));
      readSync(this.#fd, block, 0, block.byteLength, at * EVENT_BYTES);
      yield block;
    }
  }

  close(): void {
    closeSync(this.#fd);
  }
}

function onDisk<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Failure(`Cannot keep a scratch file in ${tmpdir()}: ${(error as Error).message}. TMPDIR names another.`);
  }
}

interface Run {
  from: number;
  to: number;
  /** Of the file that it came from. */
  file: { first: number; last: number };
}

/**
 * Pairs of a time and an event, put in order of time by a merge sort on disk, so that memory does not grow with them.
 * Equal times keep the order of their lines, and of their files' ages.
 */
export class Spool {
  readonly #buffer: Float64Array;
  readonly #runs: Run[] = [];
  #scratch = new Scratch();
  #filled = 0;
  #file = { first: Infinity, last: -Infinity };

  constructor(runEvents = 2 ** 19) {
    this.#buffer = new Float64Array(2 * runEvents);
  }

  add(time: number, event: number): void {
    this.#buffer[this.#filled++] = time;
    this.#buffer[this.#filled++] = event;
    if (time < this.#file.first) this.#file.first = time;
    if (time > this.#file.last) this.#file.last = time;
    if (this.#filled === this.#buffer.length) this.#endRun();
  }

  endFile(): void {
    if (this.#filled > 0) this.#endRun();
    this.#file = { first: Infinity, last: -Infinity };
  }

  /** Call it once, after the last file. */
  sort(): void {
    const cursors = this.#runs
      .sort((a, b) => a.file.first - b.file.first || a.file.last - b.file.last)
      .map(({ from, to }, rank) => {
        const blocks = this.#scratch.blocks(from, to);
        return { rank, blocks, block: blocks.next().value as Float64Array, at: 0 };
      });
    type Cursor = (typeof cursors)[number];
    const order = (a: Cursor, b: Cursor): number =>
      (a.block[a.at] as number) - (b.block[b.at] as number) || a.rank - b.rank;
    const waiting = new TinyQueue(cursors, order);
    const [merged, out] = [new Scratch(), this.#buffer];
    let filled = 0;

    for (let cursor = waiting.pop(); cursor;) {
      out[filled++] = cursor.block[cursor.at++] as number;
      out[filled++] = cursor.block[cursor.at++] as number;
      if (filled === out.length) {
        merged.append(out);
        filled = 0;
      }
      if (cursor.at === cursor.block.length) Object.assign(cursor, { block: cursor.blocks.next().value, at: 0 });
      const rival = waiting.peek();
      if (cursor.block && !(rival && order(rival, cursor) < 0)) continue;
      if (cursor.block) waiting.push(cursor);
      cursor = waiting.pop();
    }
    merged.append(out.subarray(0, filled));
    this.#scratch.close();
    this.#scratch = merged;
  }

  blocks(): Iterable<Float64Array> {
    return this.#scratch.blocks();
  }

  close(): void {
    this.#scratch.close();
  }

  #endRun(): void {
    const pairs = this.#buffer;
    const places = Array.from({ length: this.#filled / 2 }, (_, n) => 2 * n);
    places.sort((a, b) => (pairs[a] as number) - (pairs[b] as number));
    const sorted = new Float64Array(this.#filled).map((_, n) => pairs[(places[n >> 1] as number) + (n & 1)] as number);
    const from = this.#scratch.events;
    this.#scratch.append(sorted);
    this.#runs.push({ from, to: this.#scratch.events, file: this.#file });
    this.#filled = 0;
  }
}
