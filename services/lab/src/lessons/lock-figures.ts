import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { quantile } from '../report.ts';
import type { Lock } from './other-locks.ts';

const [ALONE_MS, CONTENDED_MS, COUNTED_CYCLES] = [700, 2500, 200];
export const MEASURE_SECONDS = (ALONE_MS + CONTENDED_MS) / 1000;
/** What the rest of the stack sends all the time. */
const BACKGROUND = /^(info|subscribe|client|hello|ping)/;

export interface Figures {
  /** For one cycle, as Redis counted them, with those inside scripts. */
  commands: Record<string, number>;
  roundTrips: number;
  aloneCyclesPerSecond: number;
  cyclesPerSecond: number;
  medianWaitMs: number;
  p99WaitMs: number;
  overlaps: number;
}

/** One cycle of one contender. */
export type Contender = (work: () => Promise<void>) => ReturnType<Lock>;

/** The first contender alone, and then all together. `redis` is any connection to their server. */
export async function measure(contenders: Contender[], redis: Redis, signal: AbortSignal): Promise<Figures> {
  const alone = await contend(contenders.slice(0, 1), ALONE_MS, async () => {}, signal);

  const before = await counters(redis);
  for (let n = 0; n < COUNTED_CYCLES; n++) await contenders[0]?.(async () => {});
  const perCycle = [...(await counters(redis))].map(
    ([name, total]) => [name, Math.round((total - (before.get(name) ?? 0)) / COUNTED_CYCLES)] as const,
  );
  const { total_reads_processed: roundTrips = 0, ...commands } = Object.fromEntries(
    perCycle.filter(([name, n]) => n > 0 && !BACKGROUND.test(name)).sort(),
  );

  const { cyclesPerSecond, waits, overlaps } = await contend(contenders, CONTENDED_MS, () => sleep(1), signal);
  return {
    commands,
    roundTrips,
    aloneCyclesPerSecond: alone.cyclesPerSecond,
    cyclesPerSecond,
    medianWaitMs: quantile(waits, 0.5),
    p99WaitMs: quantile(waits, 0.99),
    overlaps,
  };
}

async function contend(
  contenders: Contender[],
  ms: number,
  hold: () => Promise<void>,
  signal: AbortSignal,
): Promise<{ cyclesPerSecond: number; waits: number[]; overlaps: number }> {
  const waits: number[] = [];
  const began = performance.now();
  let [holders, overlaps] = [0, 0];
  await Promise.all(
    contenders.map(async (cycle) => {
      while (performance.now() - began < ms && !signal.aborted) {
        const asked = performance.now();
        await cycle(async () => {
          waits.push(performance.now() - asked);
          if (++holders > 1) overlaps++;
          await hold();
          holders--;
        });
      }
    }),
  );
  signal.throwIfAborted();
  return { cyclesPerSecond: waits.length / ((performance.now() - began) / 1000), waits, overlaps };
}

/** Calls of each command, and reads from clients' sockets: a client that waits for each answer causes one a round trip. */
async function counters(redis: Redis): Promise<Map<string, number>> {
  const lines = (await redis.info('all')).matchAll(/^(?:cmdstat_(\S+?):calls=|(total_reads_processed):)(\d+)/gm);
  return new Map([...lines].map(([, command, reads, total]) => [(command ?? reads) as string, Number(total)]));
}
