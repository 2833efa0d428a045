import { Failure } from '../failure.ts';
import { NO_LIMIT, type Size } from './options.ts';
import { type Route, routesOf } from './routes.ts';
import { play, SimulatedCache } from './simulated-cache.ts';
import { type Result, Sweep, usualSizes, usualTtls } from './sweep.ts';
import type { Missing, Remark, Trace } from './trace.ts';
import { reasonFor } from './words.ts';

/** The reads until the cache first let a copy go, or the first half of them, against those that came after. */
export interface ColdStart {
  reads: number;
  hitRate: number;
  hitRateAfter: number;
  extraMisses: number;
  /** False if the cache was still filling half-way through the log. */
  warmedUp: boolean;
}

export interface Prediction extends Record<Remark['kind'], number> {
  reads: number;
  writes: number;
  keys: number;
  /** Null if the log has no times. */
  seconds: number | null;
  remarks: Remark[];
  missing: Missing[];
  results: Result[];
  /** With no TTL and no limit, only each key's first read misses, and with delete, the first after a write. */
  best: Pick<Result, 'hitRate' | 'hitRateWithRefresh' | 'peakBytes'>;
  /** `routes` and `coldStart` are for this pair, with delete on write. */
  recommended: Result & { reason: string };
  routes: Route[];
  coldStart: ColdStart;
}

export interface Wanted {
  ttls?: number[];
  sizes?: Size[];
}

/** Hit rate that is worth giving up for a smaller cache. */
const CLOSE_ENOUGH = 0.02;
const ROUTES_SHOWN = 8;

/** With neither TTLs nor sizes it sweeps both. With one of them, the other has no limit. */
export function predictFrom(trace: Trace, wanted: Wanted, onPair?: (done: number, pairs: number) => void): Prediction {
  const { reads, writes, seconds, remarks, missing } = trace;
  const keys = trace.targets.length;
  const sweeping = !wanted.sizes && (!wanted.ttls || seconds === undefined);
  const ttls = seconds === undefined ? [Infinity] : (wanted.ttls ?? (sweeping ? usualTtls(seconds) : [Infinity]));
  const sizes = wanted.sizes ?? (sweeping ? usualSizes(keys) : [NO_LIMIT]);
  if (!trace.keys.sizes && sizes.some(({ unit }) => unit === 'bytes'))
    throw new Failure('This log has no response sizes. Give --cache-size in entries, or name them with --bytes-field.');

  const sweep = new Sweep(trace);
  const pairs = ttls.flatMap((ttl) => sizes.map((size) => ({ ttl, size })));
  const results = pairs.map(({ ttl, size }, done) => {
    onPair?.(done, pairs.length);
    return sweep.result(ttl, size);
  });
  const { hitRate, hitRateWithRefresh, peakBytes } = sweep.result(Infinity, NO_LIMIT);
  const recommended = recommend(results);
  const total = (kind: Remark['kind']): number =>
    remarks.reduce((sum, remark) => sum + (remark.kind === kind ? remark.count : 0), 0);

  return {
    reads,
    writes,
    keys,
    skipped: total('skipped'),
    ignored: total('ignored'),
    outOfOrder: total('outOfOrder'),
    seconds: seconds ?? null,
    results,
    best: { hitRate, hitRateWithRefresh, peakBytes },
    recommended,
    ...closeLook(trace, recommended),
    remarks,
    missing,
  };
}

/** Of the pairs that come close to the highest hit rate, the one that holds least, and then the tightest limits. */
function recommend(results: Result[]): Prediction['recommended'] {
  const held = ({ peakBytes, peakEntries }: Result): number => peakBytes ?? peakEntries;
  const limit = (value: number | null): number => value ?? Number.MAX_SAFE_INTEGER;
  const cheapestFirst = results.toSorted(
    (a, b) => held(a) - held(b) || limit(a.ttlSeconds) - limit(b.ttlSeconds) || limit(a.cacheSize) - limit(b.cacheSize),
  );
  const highest = cheapestFirst.reduce((best, result) => (result.hitRate > best.hitRate ? result : best));
  const chosen = cheapestFirst.find(({ hitRate }) => hitRate >= highest.hitRate - CLOSE_ENOUGH) as Result;
  return { ...chosen, reason: reasonFor(chosen, highest, results.length, CLOSE_ENOUGH) };
}

function closeLook(trace: Trace, pair: Result): Pick<Prediction, 'routes' | 'coldStart'> {
  const size = { limit: pair.cacheSize ?? Infinity, unit: pair.cacheSizeUnit };
  const cache = new SimulatedCache(trace.keys, { ttlSeconds: pair.ttlSeconds ?? Infinity, size, refresh: false });
  const [reads, hits] = [new Uint32Array(trace.targets.length), new Uint32Array(trace.targets.length)];
  const cold = { reads: 0, hits: 0 };
  const half = Math.ceil(trace.reads / 2);

  const allHits = play(trace.blocks(), cache, (key, hit) => {
    (reads[key] as number)++;
    if (hit) (hits[key] as number)++;
    if (cache.warm || cold.reads === half) return;
    cold.reads++;
    if (hit) cold.hits++;
  });
  const hitRateAfter = (allHits - cold.hits) / Math.max(trace.reads - cold.reads, 1);
  return {
    routes: routesOf(trace.targets, reads, hits).slice(0, ROUTES_SHOWN),
    coldStart: {
      reads: cold.reads,
      hitRate: cold.hits / cold.reads,
      hitRateAfter,
      extraMisses: Math.max(Math.round(cold.reads * hitRateAfter - cold.hits), 0),
      warmedUp: cold.reads < half,
    },
  };
}
