import { DateTime } from 'luxon';
import { Failure } from '../../failure.ts';
import { quote } from '../quote.ts';

/** Whole microseconds are exact in a double, so a read at exactly a copy's TTL is never taken for one just before. */
export const SECOND = 1e6;

const UNITS: Record<string, number> = { s: SECOND, ms: 1e3, us: 1, ns: 1e-3 };
const UTC = { zone: 'utc', locale: 'en-US' };
const SECONDS = /(?<=:\d\d:)\d\d(?:[.,]\d+)?(?![:\d])/;
const NUMBER = /^\d+([.,]\d+)?$/;
const GROUPED = /^\d{1,3}([,.'\s]\d{3}){2,}$/;
const DAY_AND_MONTH = /^\d\d?(?:\/\d\d?\/\d{2,4}|-\d\d?-\d{4})\b/;
const DATES = ['d/MMM/yyyy', 'yyyy-M-d', 'yyyy/M/d', 'd.M.yyyy', 'd.M.yy', 'd-MMM-yyyy', 'd-MMM-yy'].concat([
  'd MMM yyyy',
  'd MMMM yyyy',
  'MMM d yyyy',
  'MMMM d yyyy',
  'EEE MMM d yyyy',
]);
const CLOCKS = [':H:mm:ss ZZZ', ' H:mm:ss', ' H:mm:ss ZZZ', ' H:mm:ssZZ', ' h:mm:ss a', ':H:mm:ss'];
/** Distinct times that may be unreadable before the first good one. */
const PATIENCE = 300;
const FIX = `Say how to read it with --time-format, such as 'dd/MM/yyyy HH:mm:ss' or 'MM/dd/yyyy HH:mm:ss'.`;

/** Reads a log's times as microseconds. A time with no zone is UTC. It throws where it would have to guess. */
export class TimeReader {
  readonly #unit: number | undefined;
  readonly #format: string | undefined;
  /** The date library sees each minute once, which is what lets a log go by at speed. */
  readonly #minutes = new Map<string, number>();
  #order: 'd/M/' | 'M/d/' | undefined;
  #anyRead = false;
  #latest = { text: '', time: Number.NaN };

  constructor(format: string | undefined) {
    this.#unit = format && Object.hasOwn(UNITS, format) ? UNITS[format] : undefined;
    this.#format = this.#unit ? undefined : format?.replace(/[.,](S+|u+)/, '');
  }

  /** NaN for what is not a time. */
  read(value: string | number): number {
    if (typeof value === 'number' && !this.#format) return this.#fromNumber(value);
    const text = String(value);
    if (text !== this.#latest.text) this.#latest = { text, time: this.#fromText(text) };
    return this.#latest.time;
  }

  #fromText(text: string): number {
    if (!this.#format) {
      if (NUMBER.test(text)) return this.#fromNumber(Number(text.replace(',', '.')));
      if (GROUPED.test(text)) return this.#fromNumber(Number(text.replace(/\D/g, '')));
    }
    const seconds = SECONDS.exec(text);
    if (!seconds) return this.#format ? this.#minute(text) : Number.NaN;
    const minute = `${text.slice(0, seconds.index)}00${text.slice(seconds.index + seconds[0].length)}`;
    return this.#minute(minute) + Math.round(Number(seconds[0].replace(',', '.')) * SECOND);
  }

  /** Since 1973, each unit's count from the epoch has had a size of its own. */
  #fromNumber(value: number): number {
    if (this.#unit) return Math.round(value * this.#unit);
    if (value < 1e8)
      throw new Failure(
        `the time ${value} is too small to count from 1970, so its unit is unknown. ` +
          'Give it with --time-format s, ms, us or ns, or name another field with --time-field.',
      );
    return Math.round(value * (value < 1e11 ? SECOND : value < 1e14 ? 1e3 : value < 1e17 ? 1 : 1e-3));
  }

  #minute(text: string): number {
    let time = this.#minutes.get(text);
    if (time !== undefined) return time;
    time = (this.#parse(text)?.toMillis() ?? Number.NaN) * 1000;
    this.#anyRead ||= !Number.isNaN(time);
    if (!this.#anyRead && this.#minutes.size > PATIENCE)
      throw new Failure(`times such as ${quote(text)} cannot be read. ${FIX}`);
    if (this.#minutes.size > 100_000) this.#minutes.clear();
    this.#minutes.set(structuredClone(text), time);
    return time;
  }

  #parse(text: string): DateTime | undefined {
    if (this.#format) return DateTime.fromFormat(text, this.#format, UTC);
    if (DAY_AND_MONTH.test(text)) return this.#dayAndMonth(text);
    if (/^\d\d?:/.test(text)) return undefined; // The library would supply today's date.
    const standard = /^\w{3},/.test(text) ? DateTime.fromRFC2822(text, UTC) : DateTime.fromISO(text, UTC);
    return standard.isValid ? standard : inAnyOf(DATES, text);
  }

  /** One date that can be read only one way, such as 13/01/2024, settles those after it. */
  #dayAndMonth(text: string): DateTime | undefined {
    const slashed = text.replace(DAY_AND_MONTH, (date) => date.replaceAll('-', '/'));
    const inOrder = (order: string): DateTime | undefined => inAnyOf([`${order}yyyy`, `${order}yy`], slashed);
    if (this.#order) return inOrder(this.#order);
    const [dayFirst, monthFirst] = [inOrder('d/M/'), inOrder('M/d/')];
    if (dayFirst && monthFirst && !dayFirst.equals(monthFirst))
      throw new Failure(`the date ${quote(DAY_AND_MONTH.exec(text))} could have its day or its month first. ${FIX}`);
    if (!dayFirst !== !monthFirst) this.#order = dayFirst ? 'd/M/' : 'M/d/';
    return dayFirst ?? monthFirst;
  }
}

function inAnyOf(dates: string[], text: string): DateTime | undefined {
  const bare = text.replace(/,| @| at\b| ?(UTC|GMT|Z)$/g, '').replace(/\s+/g, ' ');
  for (const date of dates) {
    for (const clock of CLOCKS) {
      const time = DateTime.fromFormat(bare, date + clock, UTC);
      if (time.isValid) return time;
    }
  }
  return undefined;
}
