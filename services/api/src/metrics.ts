// Every label comes from a fixed list, and every series starts at 0, so a quiet panel reads 0 and not "no data".
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { LockOutcome, Source, SyncOutcome } from 'shelflife/cache';

export const SOURCES = ['memory', 'redis', 'shared', 'replica', 'primary'] as const satisfies Source[];
const ROUTES = ['page', 'search', 'write'] as const;
const WRITE_OUTCOMES = ['done', 'replayed', 'not-found', 'sold-out', 'precondition-failed', 'key-reused'] as const;
const SECONDS = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.6, 1, 2.5];

/** An observation costs a twentieth of a hit, so the histogram takes one page in this many. Counts are exact. */
const PAGES_PER_SAMPLE = 7;

export type Route = (typeof ROUTES)[number];

export class Metrics {
  readonly registry = new Registry();
  readonly #duration = this.#histogram('request_seconds', 'Time in the handler. Pages are sampled.', 'route', ROUTES);
  readonly #lockWait = this.#histogram('lock_wait_seconds', 'Wait for the write lock.', 'outcome', [
    'taken',
    'skipped',
    'timeout',
  ]);
  readonly #barrier = this.#histogram('barrier_seconds', 'Wait at the write barrier.', 'outcome', [
    'confirmed',
    'outwaited',
  ]);
  readonly #searches = this.#counter('searches_total', 'Searches, by who answered.', 'source', SOURCES);
  readonly #writes = this.#counter('writes_total', 'Writes that reached the database.', 'outcome', WRITE_OUTCOMES);
  readonly #problems = this.#counter('problems_total', 'Error answers.', 'status', ['4xx', '500', '503']);
  readonly #commits = new Counter({
    name: 'shelflife_commits_total',
    help: 'Commits, each of one or more writes.',
    registers: [this.registry],
  });
  readonly #requests = this.#tally('requests_total', 'Requests answered.', ROUTES, (route) => ({ route }));
  readonly #reads = this.#tally('page_reads_total', 'Page reads, by who answered.', SOURCES, (source) => ({
    source,
    // A hit is an answer for which no query was run or waited for.
    result: source === 'memory' || source === 'redis' ? 'hit' : 'miss',
  }));

  constructor() {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
  }

  readonly onRead = (source: Source): void => void this.#reads[source]++;
  readonly onRequest = (route: Route, ms: number): void => {
    const earlier = this.#requests[route]++;
    if (route !== 'page' || earlier % PAGES_PER_SAMPLE === 0) this.#duration[route].observe(ms / 1000);
  };
  readonly onLockWait = (outcome: LockOutcome, ms: number): void => this.#lockWait[outcome].observe(ms / 1000);
  readonly onBarrier = (outcome: SyncOutcome, ms: number): void => this.#barrier[outcome].observe(ms / 1000);
  readonly onSearch = (source: Source): void => this.#searches[source].inc();
  readonly onWrite = (outcome: (typeof WRITE_OUTCOMES)[number]): void => this.#writes[outcome].inc();
  readonly onCommit = (): void => this.#commits.inc();
  readonly onProblem = (status: number): void =>
    this.#problems[status < 500 ? '4xx' : status === 503 ? '503' : '500'].inc();

  /** A gauge that is read at scrape time: one number, or one for each value of `label`. */
  gauge(name: string, help: string, read: () => number | Record<string, number>, label?: string): void {
    new Gauge({
      name: `shelflife_${name}`,
      help,
      labelNames: label ? [label] : [],
      registers: [this.registry],
      collect() {
        const reading = read();
        if (typeof reading === 'number') this.set(reading);
        else for (const [key, value] of Object.entries(reading)) this.labels(key).set(value);
      },
    });
  }

  /** A counter for the hottest path: plain numbers, which are read at scrape time. */
  #tally<Value extends string>(
    name: string,
    help: string,
    values: readonly [Value, ...Value[]],
    labelsOf: (value: Value) => Record<string, string>,
  ): Record<Value, number> {
    const counts = byValue(values, () => 0);
    new Counter({
      name: `shelflife_${name}`,
      help,
      labelNames: Object.keys(labelsOf(values[0])),
      registers: [this.registry],
      collect() {
        this.reset();
        for (const value of values) this.inc(labelsOf(value), counts[value]);
      },
    });
    return counts;
  }

  #counter<Value extends string>(
    name: string,
    help: string,
    label: string,
    values: readonly Value[],
  ): Record<Value, Counter.Internal> {
    const counter = new Counter({ name: `shelflife_${name}`, help, labelNames: [label], registers: [this.registry] });
    for (const value of values) counter.labels(value).inc(0);
    return byValue(values, (value) => counter.labels(value));
  }

  #histogram<Value extends string>(
    name: string,
    help: string,
    label: string,
    values: readonly Value[],
  ): Record<Value, Histogram.Internal<string>> {
    const histogram = new Histogram({
      name: `shelflife_${name}`,
      help,
      labelNames: [label],
      buckets: SECONDS,
      registers: [this.registry],
    });
    for (const value of values) histogram.zero({ [label]: value });
    return byValue(values, (value) => histogram.labels(value));
  }
}

function byValue<Value extends string, T>(values: readonly Value[], make: (value: Value) => T): Record<Value, T> {
  return Object.fromEntries(values.map((value) => [value, make(value)])) as Record<Value, T>;
}
