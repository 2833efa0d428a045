import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { type Lock, RedisLock } from '../../../api/src/lock/lock.ts';
import { Failure } from '../failure.ts';
import { type Bar, count, quantile, type Step, table, text, toneOf } from '../report.ts';
import { excerpt, type Lesson } from './classroom.ts';
import { polledNxLock, transactionalLock } from './other-locks.ts';

const CONTENDERS = 32;
const [ALONE_MS, CONTENDED_MS, COUNTED_CYCLES] = [700, 2500, 100];
const KEY = 'lesson-lock';
/** What the rest of the stack sends all the time. */
const BACKGROUND = /^(info|subscribe|client|hello|ping)/;

interface Figures {
  /** For one cycle, as Redis counted them, with those inside scripts. */
  commands: Record<string, number>;
  roundTrips: number;
  aloneCyclesPerSecond: number;
  cyclesPerSecond: number;
  medianWaitMs: number;
  p99WaitMs: number;
  overlaps: number;
}

export const lock: Lesson = async ({ stack, connections, run }) => {
  if (stack.settings.REDIS_CLUSTER)
    throw new Failure('This lesson counts the commands of one Redis server. Run it without REDIS_CLUSTER.');
  const clients = Array.from({ length: CONTENDERS }, () =>
    new Redis(stack.redisUrl(0), { commandTimeout: 5000 }).on('error', () => {}),
  );
  const [a, b] = clients as [Redis, Redis];

  try {
    await Promise.all(clients.map((client) => client.ping()));
    const exclusion = await whyNotSetex(a, b);
    const contestants = {
      transactional: clients.map(transactionalLock),
      polling: clients.map(polledNxLock),
      queued: clients.map((client) => new RedisLock(client, connections.bus)),
    };
    await sleep(50); // For the subscriptions that wake the queued lock's waiters.
    const figures = {} as Record<keyof typeof contestants, Figures>;
    for (const name of ['transactional', 'polling', 'queued'] as const) {
      run.signal.throwIfAborted();
      figures[name] = await measure(contestants[name], a);
    }

    const named = Object.entries({
      'WATCH/MULTI': figures.transactional,
      'NX/PX, polling': figures.polling,
      'NX/PX, queued': figures.queued,
    });
    const ok =
      exclusion.excludes &&
      named.every(([, { overlaps }]) => overlaps === 0) &&
      figures.queued.roundTrips < figures.transactional.roundTrips;
    const listed = (commands: Figures['commands']): string =>
      Object.entries(commands)
        .map(([name, n]) => (n === 1 ? name : `${name}×${n}`))
        .join(' ');
    const bars = named.map(
      ([label, { p99WaitMs }], n): Bar => ({
        label,
        value: p99WaitMs,
        text: `${count(p99WaitMs)} ms`,
        tone: toneOf(n === 2),
      }),
    );
    return {
      ok,
      data: figures,
      blocks: [
        { kind: 'timeline', title: 'SETEX sets an expiry, and excludes nobody', steps: exclusion.steps },
        table(
          ['lock', 'commands, as Redis counted them', 'round trips', 'cycles/s'],
          named.map(([name, f]) => [name, listed(f.commands), String(f.roundTrips), count(f.aloneCyclesPerSecond)]),
          'One client takes and releases (the queued lock does not wait for its release to be answered)',
        ),
        table(
          ['lock', 'cycles/s', 'median wait', 'two holders at once'],
          named.map(([name, f]) => [name, count(f.cyclesPerSecond), `${count(f.medianWaitMs)} ms`, String(f.overlaps)]),
          `${CONTENDERS} clients each hold it for 1 ms`,
        ),
        { kind: 'bars', title: 'Their p99 wait', bars },
        text(
          ok
            ? 'One atomic command does what the transaction did. Polling makes waiting a lottery; a queue makes it fair.'
            : 'A lock failed to exclude.',
          toneOf(ok),
        ),
        excerpt('lock/scripts.ts', 'export const TAKE'),
      ],
    };
  } finally {
    for (const client of clients) client.disconnect();
  }
};

async function whyNotSetex(a: Redis, b: Redis): Promise<{ steps: Step[]; excludes: boolean }> {
  const plain = [await a.setex(KEY, 1, 'A'), await b.setex(KEY, 1, 'B')];
  await a.del(KEY);
  const exclusive = [await a.set(KEY, 'A', 'PX', 1000, 'NX'), await b.set(KEY, 'B', 'PX', 1000, 'NX')];
  await a.del(KEY);
  const steps: Step[] = [
    { actor: 'A', text: `SETEX lock 1 A → ${plain[0]}` },
    { actor: 'B', text: `SETEX lock 1 B → ${plain[1]}: it overwrites A, and both go ahead`, tone: 'bad' },
    { actor: 'A', text: `SET lock A NX PX 1000 → ${exclusive[0]}` },
    { actor: 'B', text: `SET lock B NX PX 1000 → ${exclusive[1] ?? 'nil'}: B has to wait`, tone: 'good' },
  ];
  return { steps, excludes: plain[1] === 'OK' && exclusive[1] === null };
}

/** `redis` is the connection of the first lock. */
async function measure(locks: Lock[], redis: Redis): Promise<Figures> {
  const alone = await contend(locks.slice(0, 1), ALONE_MS, async () => {});

  let replies = 0;
  const onReply = (): number => replies++;
  const before = await commandCounts(redis);
  redis.stream.on('data', onReply);
  for (let n = 0; n < COUNTED_CYCLES; n++) await locks[0]?.around(KEY, async () => {});
  redis.stream.off('data', onReply);
  const perCycle = [...(await commandCounts(redis))].map(
    ([name, calls]) => [name, Math.round((calls - (before.get(name) ?? 0)) / COUNTED_CYCLES)] as const,
  );
  const commands = Object.fromEntries(perCycle.filter(([name, n]) => n > 0 && !BACKGROUND.test(name)).sort());

  const { cyclesPerSecond, waits, overlaps } = await contend(locks, CONTENDED_MS, () => sleep(1));
  // The queued lock does not wait for its release, whose reply can share a packet with the next. Each script is a round trip all the same.
  const roundTrips = Math.max(Math.round(replies / COUNTED_CYCLES), commands.evalsha ?? 0);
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
  locks: Lock[],
  ms: number,
  hold: () => Promise<void>,
): Promise<{ cyclesPerSecond: number; waits: number[]; overlaps: number }> {
  const waits: number[] = [];
  const began = performance.now();
  let [holders, overlaps] = [0, 0];
  await Promise.all(
    locks.map(async (contender) => {
      while (performance.now() - began < ms) {
        const asked = performance.now();
        await contender.around(KEY, async () => {
          waits.push(performance.now() - asked);
          if (++holders > 1) overlaps++;
          await hold();
          holders--;
        });
      }
    }),
  );
  return { cyclesPerSecond: waits.length / ((performance.now() - began) / 1000), waits, overlaps };
}

async function commandCounts(redis: Redis): Promise<Map<string, number>> {
  const lines = (await redis.info('commandstats')).matchAll(/^cmdstat_(\S+?):calls=(\d+)/gm);
  return new Map([...lines].map(([, name, calls]) => [name as string, Number(calls)]));
}
