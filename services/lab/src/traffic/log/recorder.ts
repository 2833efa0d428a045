import { Failure } from '../../failure.ts';
import { count } from '../../report.ts';
import { type Entry, withoutOrigin } from '../formats/entry.ts';
import type { LogOptions } from '../options.ts';
import { plain } from '../quote.ts';
import type { Example, Missing, Remark, Trace } from '../trace.ts';
import { Names } from './names.ts';
import type { Spool } from './spool.ts';
import { SECOND, TimeReader } from './times.ts';

const MAX_REQUESTS = 200_000_000;
/** nginx refuses a longer request line unless told otherwise. */
const MAX_TARGET = 8192;
const WRITE_METHODS = new Set(['POST', 'PUT', 'PATCH', 'DELETE']);

/** Decides what each request means to a cache, and keeps count of the lines that mean nothing. */
export class Recorder {
  reads = 0;
  writes = 0;
  readonly remarks: Remark[] = [];
  readonly #spool: Spool;
  readonly #options: LogOptions;
  readonly #names = new Names();
  readonly #times: TimeReader;
  #place: Example = { file: '', line: 0, text: '' };
  /** Whether the first request had a time. The rest must match. */
  #timed: boolean | undefined;
  #hasMethods = false;
  #hasStatuses = false;
  #previous: number | undefined;
  #first = Infinity;
  #last = -Infinity;

  constructor(spool: Spool, options: LogOptions) {
    this.#spool = spool;
    this.#options = options;
    this.#times = new TimeReader(options.timeFormat);
  }

  /** The caller keeps the result pointing at the line in hand. */
  beginFile(file: string): Example {
    this.#previous = undefined;
    this.#place = { file, line: 0, text: '' };
    return this.#place;
  }

  endFile(): void {
    this.#spool.endFile();
  }

  record(entry: Entry): void {
    const time = this.#timeOf(entry);
    if (Number.isNaN(time)) this.remark('skipped', 'has no time with a date and seconds (--time-format reads others)');
    else if (entry.target.length > MAX_TARGET)
      this.remark('skipped', `has a URL of over ${count(MAX_TARGET)} characters`);
    else {
      if (time < (this.#previous ?? time)) this.remark('outOfOrder', 'steps back in time');
      this.#previous = time;
      this.#hasMethods ||= entry.method !== undefined;
      this.#hasStatuses ||= entry.status !== undefined;
      this.#classify(entry, time);
    }
  }

  remark(kind: Remark['kind'], reason: string): void {
    const remark = this.remarks.find((each) => each.reason === reason);
    if (remark) remark.count++;
    else this.remarks.push({ kind, reason, count: 1, example: { ...this.#place, text: plain(this.#place.text) } });
  }

  finish(): Omit<Trace, 'blocks' | 'close'> {
    const { reads, writes, remarks } = this;
    const seconds = this.#timed || this.#options.rate ? (this.#last - this.#first) / SECOND : undefined;
    const keys = this.#names.finish();
    const found = {
      time: seconds !== undefined,
      method: this.#hasMethods,
      status: this.#hasStatuses,
      bytes: keys.sizes,
    };
    const missing = (Object.keys(found) as Missing[]).filter((field) => !found[field]);
    return { reads, writes, remarks, missing, seconds, keys, targets: this.#names.targets };
  }

  #timeOf({ time }: Entry): number {
    const timed = time !== undefined;
    this.#timed ??= timed;
    if (timed !== this.#timed && (timed || this.#previous === undefined))
      throw new Failure('some requests have times and some have none, so they cannot be put in order.');
    if (this.#timed) return this.#times.read(time ?? '');
    return Math.round(((this.reads + this.writes) * SECOND) / (this.#options.rate ?? 1));
  }

  #classify({ method = 'GET', target: url, status = 200, bytes }: Entry, time: number): void {
    const isRead = method === 'GET' || method === 'HEAD';
    // A form that worked is answered with a redirect.
    const worked = isRead
      ? status === 200 || status === 304
      : (status >= 200 && status < 300) || status === 302 || status === 303;
    if (!worked || !(isRead || WRITE_METHODS.has(method))) {
      this.remark('ignored', 'is neither a read answered 200 or 304 nor a successful write');
      return;
    }
    const target = withoutOrigin(url);
    const match = this.#options.key?.exec(target);
    if (match === null) {
      this.remark('ignored', 'has a path that --key does not match');
      return;
    }
    const object = match?.slice(1).filter(Boolean).join('/') || undefined;
    // Only a GET that was answered 200 sent the whole body.
    const size = method === 'GET' && status === 200 ? bytes : 0;
    this.#spool.add(time, isRead ? this.#names.read(target, object, size) : ~this.#names.written(target, object));
    if (time < this.#first) this.#first = time;
    if (time > this.#last) this.#last = time;
    if (isRead) this.reads++;
    else this.writes++;
    if (this.reads + this.writes > MAX_REQUESTS)
      throw new Failure(`the log has more than ${count(MAX_REQUESTS)} requests. Use a shorter stretch.`);
  }
}
