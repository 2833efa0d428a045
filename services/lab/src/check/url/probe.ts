import { StalenessJudge } from '../../staleness/judge.ts';
import { jsonOf } from './field.ts';
import type { Item } from './item.ts';
import { excerpt } from './service.ts';

export interface Exchange {
  url: string;
  value: string;
  start: number;
  end: number;
}

export interface UrlFigures {
  reads: number;
  failedReads: number;
  staleReads: number;
  longestStaleMs: number;
}

/** What has been written to one id, and what has been seen of it. */
interface Progress {
  sent: number;
  acknowledged: number;
  /** Marks whose write failed. One of them may still land, after later ones. */
  unsure: Set<number>;
  /** The highest mark that each URL has shown. */
  shown: Map<string, number>;
}

/** Writes markers and judges reads. */
export class Probe {
  readonly byUrl: Map<string, UrlFigures>;
  writes = 0;
  failedWrites = 0;
  /** Stale, but for no longer than is allowed. */
  excusedReads = 0;
  firstStale: { id: string; write: Exchange; read: Exchange; staleMs: number } | undefined;
  firstFailure: string | undefined;
  /** A value that the check did not write, which makes the order of the markers mean nothing. */
  foreign: string | undefined;
  readonly #judge = new StalenessJudge<Exchange>();
  readonly #progress = new Map<Item, Progress>();
  readonly #urls: string[];
  readonly #allowedMs: number;

  constructor(urls: string[], items: Item[], allowedMs: number) {
    this.#urls = urls;
    this.#allowedMs = allowedMs;
    this.byUrl = new Map(urls.map((url) => [url, { reads: 0, failedReads: 0, staleReads: 0, longestStaleMs: 0 }]));
    for (const item of items)
      this.#progress.set(item, { sent: 0, acknowledged: 0, unsure: new Set(), shown: new Map() });
  }

  /** One at a time for each id, so that markers rise in the order in which they are stored. */
  async write(item: Item): Promise<void> {
    const progress = this.#of(item);
    const mark = ++progress.sent;
    const start = performance.now();
    try {
      await item.write(mark);
    } catch (error) {
      progress.unsure.add(mark);
      this.failedWrites++;
      this.firstFailure ??= (error as Error).message;
      return;
    }
    const end = performance.now();
    this.#judge.write(item.id, mark, end, {
      url: this.#urls[0] as string,
      value: jsonOf(item.markers.valueOf(mark)),
      start,
      end,
    });
    progress.acknowledged = mark;
    this.writes++;
  }

  /** Reads through every URL at once. */
  async sweep(item: Item): Promise<void> {
    await Promise.all([...this.byUrl].map(([url, figures]) => this.#read(item, url, figures)));
  }

  /** Whether any URL has shown any marker. */
  hasShown = (item: Item): boolean => [...this.#of(item).shown.values()].some((mark) => mark > 0);
  wasWritten = (item: Item): boolean => this.#of(item).acknowledged > 0;
  /** Whether every URL has shown the last marker. */
  isSettled = (item: Item): boolean =>
    this.#urls.every((url) => (this.#of(item).shown.get(url) ?? 0) >= this.#of(item).acknowledged);

  async #read(item: Item, url: string, figures: UrlFigures): Promise<void> {
    const start = performance.now();
    const value = await item.read(url).catch(({ message }) => {
      this.firstFailure ??= message;
    });
    if (value === undefined) return void figures.failedReads++;
    const { sent, unsure, shown } = this.#of(item);
    const mark = item.markers.markOf(value);
    if (!(mark <= sent)) {
      this.foreign ??= `${url} showed ${excerpt(jsonOf(value), 60)} for ${item.id}`;
      return;
    }
    figures.reads++;
    shown.set(url, Math.max(shown.get(url) ?? 0, mark));
    const missed = unsure.has(mark) ? undefined : this.#judge.read(item.id, mark, start);
    if (!missed) return;
    const { note: write, staleMs } = missed;
    figures.longestStaleMs = Math.max(figures.longestStaleMs, staleMs);
    if (staleMs <= this.#allowedMs) return void this.excusedReads++;
    figures.staleReads++;
    this.firstStale ??= {
      id: item.id,
      write,
      staleMs,
      read: { url, value: jsonOf(value), start, end: performance.now() },
    };
  }

  #of(item: Item): Progress {
    return this.#progress.get(item) as Progress;
  }
}
