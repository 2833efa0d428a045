import { Redis } from 'ioredis';
import { Failure } from '../failure.ts';
import { type Bar, type Block, count, type Step, table, text, toneOf } from '../report.ts';
import type { Classroom, Lesson, Verdict } from './classroom.ts';
import { type Figures, MEASURE_SECONDS, measure } from './lock-figures.ts';
import { type Lock, polledNxLock, transactionalLock } from './other-locks.ts';
import { explain } from './terms.ts';

const CONTENDERS = 32;
const DESIGNS = { transactional: 'WATCH/MULTI', polling: 'NX/PX, polling', queued: 'NX/PX, queued' };
type Design = keyof typeof DESIGNS;

export const lock: Lesson = async (classroom) => {
  const { stack, run } = classroom;
  if (stack.settings.REDIS_CLUSTER)
    throw new Failure('This lesson counts the commands of one Redis server. Run it without REDIS_CLUSTER.');
  const instances = [await classroom.newInstance(), await classroom.newInstance()];
  const clients = Array.from({ length: CONTENDERS }, () =>
    new Redis(stack.redisUrl(0), { commandTimeout: 5000 }).on('error', () => {}),
  );
  const [a, b] = clients as [Redis, Redis];
  const key = `lesson-${run.id}`;
  const figures = {} as Record<Design, Figures>;

  try {
    await Promise.all(clients.map((client) => client.ping()));
    const excludes = await whyNotSetex(classroom, key, a, b);
    // The contenders are spread over two instances, and share a connection in each unless the design forbids it.
    const designs: [Design, Lock[]][] = [
      ['transactional', clients.map(transactionalLock)],
      ['polling', [a, b].map(polledNxLock)],
      ['queued', instances.map((instance) => instance.lock)],
    ];
    for (const [done, [design, locks]] of designs.entries()) {
      classroom.step(`Timing lock ${done + 1} of ${designs.length}`, (designs.length - done) * MEASURE_SECONDS);
      const contenders = clients.map((_, n) => (locks[n % locks.length] as Lock).bind(null, key));
      figures[design] = await measure(contenders, a, run.signal);
    }
    return verdictOn(figures, excludes);
  } finally {
    for (const client of clients) client.disconnect();
    classroom.record(figures);
    if (figures.transactional) classroom.show(...compared(figures));
  }
};

async function whyNotSetex(classroom: Classroom, key: string, a: Redis, b: Redis): Promise<boolean> {
  const plain = [await a.setex(key, 1, 'A'), await b.setex(key, 1, 'B')];
  await a.del(key);
  const exclusive = [await a.set(key, 'A', 'PX', 1000, 'NX'), await b.set(key, 'B', 'PX', 1000, 'NX')];
  await a.del(key);
  const steps: Step[] = [
    { actor: 'A', text: `SETEX lock 1 A → ${plain[0]}` },
    { actor: 'B', text: `SETEX lock 1 B → ${plain[1]}: it overwrites A, and both go ahead`, tone: 'bad' },
    { actor: 'A', text: `SET lock A NX PX 1000 → ${exclusive[0]}` },
    { actor: 'B', text: `SET lock B NX PX 1000 → ${exclusive[1] ?? 'nil'}: B has to wait`, tone: 'good' },
  ];
  classroom.show(explain('lock', 'SETEX', 'NX'), {
    kind: 'timeline',
    title: 'SETEX sets an expiry, and excludes nobody',
    steps,
  });
  return plain[1] === 'OK' && exclusive[1] === null;
}

function compared(figures: Record<Design, Figures>): Block[] {
  const named = Object.entries(figures).map(([design, f]) => [DESIGNS[design as Design], f] as const);
  const listed = (commands: Figures['commands']): string =>
    Object.entries(commands)
      .map(([name, n]) => (n === 1 ? name : `${name}×${n}`))
      .join(' ');
  const shortest = Math.min(...named.map(([, { p99WaitMs }]) => p99WaitMs));
  const bars = named.map(
    ([label, { p99WaitMs: value }]): Bar => ({
      label,
      value,
      text: `${count(value)} ms`,
      tone: toneOf(value === shortest),
    }),
  );
  return [
    explain('WATCH/MULTI', 'polling'),
    explain('cycle', 'round trip'),
    table(
      ['lock', 'commands, as Redis counted them', 'round trips', 'cycles/s'],
      named.map(([name, f]) => [name, listed(f.commands), String(f.roundTrips), count(f.aloneCyclesPerSecond)]),
      'One client takes and releases',
    ),
    text("The queued lock is Shelflife's. Its steps are small scripts that run inside Redis, and evalsha calls one."),
    explain('p99'),
    table(
      ['lock', 'cycles/s', 'median wait', 'two holders at once'],
      named.map(([name, f]) => [name, count(f.cyclesPerSecond), `${count(f.medianWaitMs)} ms`, String(f.overlaps)]),
      `${CONTENDERS} clients each hold it for 1 ms`,
    ),
    { kind: 'bars', title: 'Their p99 wait', bars },
  ];
}

function verdictOn({ transactional, polling, queued }: Record<Design, Figures>, excludes: boolean): Verdict {
  if (!excludes || [transactional, polling, queued].some(({ overlaps }) => overlaps > 0))
    return { ok: false, conclusion: 'A lock let two clients in at once.' };
  const trips = `Taking and releasing a lock needed ${queued.roundTrips} messages to Redis with one command that sets a key only if it is absent, and ${transactional.roundTrips} with transactions.`;
  const waits = `Among ${CONTENDERS} clients, 99 waits in 100 were under ${count(queued.p99WaitMs)} ms when they stood in line, and under ${count(polling.p99WaitMs)} ms when each kept asking.`;
  return { ok: queued.roundTrips < transactional.roundTrips, conclusion: `${trips} ${waits}` };
}
