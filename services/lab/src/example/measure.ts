import { setTimeout as sleep } from 'node:timers/promises';
import { runK6 } from '../load/k6.ts';
import { type Offered, type Run, unlessStopped } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { between, type Reading, takeReading } from './meter.ts';

/** What the stack's own counters say about a window. */
export interface Metered {
  seconds: number;
  hitRate: number;
  primaryLoad: number;
  replicaLoad: number;
  /** The primary's and the replica's together. */
  totalLoad: number;
  /** Page queries that Postgres counted, over pages served. */
  queriesPerPage: number;
}

/** The same, with what k6 says. */
export interface Measured extends Metered {
  /** From the Cache-Status headers. */
  hitRateSeenByK6: number;
  readShare: number;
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

/**
 * Sends the mix at the stage in force, and measures the stack over the window that follows the warm-up.
 * A Stop rejects it, after `onCutShort` has had whatever part of the window has passed.
 */
export async function measure(
  stack: Stack,
  run: Run,
  offered: Offered,
  { warmSeconds, seconds }: Window,
  onCutShort?: (part: Metered) => void,
): Promise<Measured> {
  async function watch(): Promise<Reading> {
    const end = unlessStopped(run, sleep(seconds * 1000, undefined, { signal: run.signal }));
    const [before] = await Promise.all([takeReading(stack), end]);
    return between(before, await takeReading(stack));
  }

  run.offer(offered);
  let watched: Promise<Reading> | undefined;
  const settings = { RATE: offered.rate, ACTIVE: offered.active, WARM_SECONDS: warmSeconds, DURATION_SECONDS: seconds };
  const k6 = await unlessStopped(
    run,
    runK6(stack, run, 'example', settings, () => {
      watched = watch();
      watched.catch(() => {}); // Reported below, once k6 has ended.
    }),
  );
  const used = await watched;
  if (!k6) {
    if (used && used.seconds >= 1) onCutShort?.(metered(stack, used));
    throw run.signal.reason;
  }
  if (!used) throw new Error('k6 ended before its warm-up did.');

  const { value, staleReads } = k6;
  return {
    ...metered(stack, used),
    hitRateSeenByK6: value('measured_hits', 'rate'),
    readShare: value('measured_reads', 'rate'),
    rps: value('measured_requests', 'count') / seconds,
    p99Ms: value('measured_duration', 'p(99)'),
    errors: value('http_req_failed', 'passes'),
    droppedIterations: value('dropped_iterations', 'count'),
    staleReads,
  };
}

function metered({ settings }: Stack, used: Reading): Metered {
  const budget = settings.DB_CPU_BUDGET * used.seconds;
  const pages = Math.max(used.hits + used.misses, 1);
  return {
    seconds: used.seconds,
    hitRate: used.hits / pages,
    primaryLoad: used.primaryCpu / budget,
    replicaLoad: used.replicaCpu / budget,
    totalLoad: (used.primaryCpu + used.replicaCpu) / budget,
    queriesPerPage: used.queries / pages,
  };
}
