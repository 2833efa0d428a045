import { setTimeout as sleep } from 'node:timers/promises';
import { runK6 } from '../load/k6.ts';
import type { Offered, Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { between, type Reading, takeReading } from './meter.ts';

export interface Measured {
  hitRate: number;
  /** The same, from the Cache-Status headers that k6 saw. */
  hitRateSeenByK6: number;
  primaryLoad: number;
  replicaLoad: number;
  readShare: number;
  /** Page queries that Postgres counted, over pages served. */
  queriesPerPage: number;
  rps: number;
  p99Ms: number;
  // These three cover the warm-up too.
  errors: number;
  droppedIterations: number;
  staleReads: number;
}

export interface Window {
  warmSeconds: number;
  seconds: number;
}

/** Sends the mix at the stage in force, and measures the stack over the window that follows the warm-up. */
export async function measure(
  stack: Stack,
  run: Run,
  offered: Offered,
  { warmSeconds, seconds }: Window,
): Promise<Measured> {
  async function watch(): Promise<Reading> {
    const end = sleep(seconds * 1000, undefined, { signal: run.signal });
    const [before] = await Promise.all([takeReading(stack), end]);
    return between(before, await takeReading(stack));
  }

  run.offer(offered);
  let watched: Promise<Reading> | undefined;
  const settings = { RATE: offered.rate, ACTIVE: offered.active, WARM_SECONDS: warmSeconds, DURATION_SECONDS: seconds };
  const { value, staleReads } = await runK6(stack, run, 'example', settings, () => {
    watched = watch();
    watched.catch(() => {}); // Reported below, once k6 has ended.
  });
  if (!watched) throw new Error('k6 ended before its warm-up did.');

  const used = await watched;
  const budget = stack.settings.DB_CPU_BUDGET * used.seconds;
  const pages = Math.max(used.hits + used.misses, 1);
  return {
    hitRate: used.hits / pages,
    hitRateSeenByK6: value('measured_hits', 'rate'),
    primaryLoad: used.primaryCpu / budget,
    replicaLoad: used.replicaCpu / budget,
    readShare: value('measured_reads', 'rate'),
    queriesPerPage: used.queries / pages,
    rps: value('measured_requests', 'count') / seconds,
    p99Ms: value('measured_duration', 'p(99)'),
    errors: value('http_req_failed', 'passes'),
    droppedIterations: value('dropped_iterations', 'count'),
    staleReads,
  };
}
