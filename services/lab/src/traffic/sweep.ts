import { NO_LIMIT, type Size } from './options.ts';
import { play, type Setting, SimulatedCache } from './simulated-cache.ts';
import type { Trace } from './trace.ts';

export interface Result {
  /** Null for no limit, as is `cacheSize`. */
  ttlSeconds: number | null;
  cacheSize: number | null;
  cacheSizeUnit: Size['unit'];
  hitRate: number;
  hitRateWithRefresh: number;
  /** These three are with delete on write. */
  readsSaved: number;
  peakEntries: number;
  /** Null if the log has no sizes. */
  peakBytes: number | null;
}

interface Outcome {
  hits: number;
  peakEntries: number;
  peakBytes: number;
}

const USUAL_TTLS = [10, 60, 300, 3600, 86_400];
const USUAL_SIZES = [10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000];
const SIZES_SWEPT = 5;

/** As far as the first value above `needed`, since those after it would give the same figures. */
const upTo = (values: number[], needed: number): number[] => values.filter((_, n) => (values[n - 1] ?? 0) <= needed);

export const usualTtls = (seconds: number): number[] => upTo(USUAL_TTLS, seconds);

export const usualSizes = (keys: number): Size[] => [
  ...upTo(USUAL_SIZES, keys - 1)
    .slice(-SIZES_SWEPT)
    .map((limit): Size => ({ limit, unit: 'entries' })),
  NO_LIMIT,
];

/** Replays a trace for any TTL and size, one cache at a time, and never for an answer that it already has. */
export class Sweep {
  readonly #trace: Trace;
  readonly #outcomes = new Map<string, Outcome>();

  constructor(trace: Trace) {
    this.#trace = trace;
  }

  result(ttlSeconds: number, size: Size): Result {
    const { reads, writes, keys, seconds = 0 } = this.#trace;
    const setting = { ttlSeconds: ttlSeconds > seconds ? Infinity : ttlSeconds, size };
    const deleting = this.#outcome({ ...setting, refresh: false });
    const refreshing = this.#outcome({ ...setting, refresh: writes > 0 });
    return {
      ttlSeconds: ttlSeconds < Infinity ? ttlSeconds : null,
      cacheSize: size.limit < Infinity ? size.limit : null,
      cacheSizeUnit: size.unit,
      hitRate: deleting.hits / reads,
      hitRateWithRefresh: refreshing.hits / reads,
      readsSaved: deleting.hits,
      peakEntries: deleting.peakEntries,
      peakBytes: keys.sizes ? deleting.peakBytes : null,
    };
  }

  #outcome(setting: Setting): Outcome {
    const { size } = setting;
    if (size.limit < Infinity) {
      const roomy = this.#outcome({ ...setting, size: NO_LIMIT });
      if ((size.unit === 'bytes' ? roomy.peakBytes : roomy.peakEntries) <= size.limit) return roomy;
    }
    const name = JSON.stringify(setting);
    let outcome = this.#outcomes.get(name);
    if (!outcome) {
      const cache = new SimulatedCache(this.#trace.keys, setting);
      const hits = play(this.#trace.blocks(), cache);
      outcome = { hits, peakEntries: cache.peakEntries, peakBytes: cache.peakBytes };
      this.#outcomes.set(name, outcome);
    }
    return outcome;
  }
}
