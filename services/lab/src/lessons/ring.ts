import { modulo, type Placement, ring } from '../../../api/src/cache/placement.ts';
import { sourceOf } from '../api-client.ts';
import { whole } from '../cli/arguments.ts';
import { Failure } from '../failure.ts';
import { type Bar, type Block, count, percent, text, toneOf } from '../report.ts';
import { type Classroom, excerpt, type Lesson, storeOn } from './classroom.ts';

const MAX_KEYS = 200_000;
const LIVE_PAGES = 400;

export const ringLesson: Lesson = async (classroom, { keys: keysText = '1000', nodes = 3, points = 50 }) => {
  const keys = Array.from({ length: keyCount(keysText) }, (_, n) => `user:${n}`);
  const named = (length: number): Map<string, number> => new Map(Array.from({ length }, (_, n) => [`db${n}`, n]));

  function moved(place: (nodes: Map<string, number>) => Placement<number>): number {
    const [before, after] = [place(named(nodes)), place(named(nodes + 1))];
    return keys.filter((key) => before(key) !== after(key)).length;
  }

  const [moduloMoved, ringMoved] = [moved(modulo), moved((members) => ring(members, points))];
  const share = (label: string, value: number, good?: boolean): Bar => ({
    label,
    value,
    text: `${count(value)} (${percent(value / keys.length)})`,
    tone: good === undefined ? undefined : toneOf(good),
  });
  const counted: Block = {
    kind: 'bars',
    title: `Keys that move, of ${count(keys.length)}, when db${nodes} joins ${nodes} nodes (${points} points a node)`,
    bars: [
      share('modulo', moduloMoved, false),
      share('ring', ringMoved, true),
      share('a fair share', keys.length / (nodes + 1)),
    ],
  };
  const code = excerpt('cache/placement.ts', 'return (key) => {');
  if (classroom.stack.settings.REDIS_CLUSTER) {
    return {
      ok: true,
      data: { moduloMoved, ringMoved },
      blocks: [counted, text('The live part is left out: Redis Cluster places its own keys.'), code],
    };
  }

  const live = { modulo: await joinLive(classroom, 'modulo'), ring: await joinLive(classroom, 'ring') };
  const ok = live.ring[1] > live.modulo[1];
  const bars = Object.entries(live).flatMap(([placement, rates]) =>
    ['before', 'just after', 'next time round'].map((when, n): Bar => {
      const value = rates[n] as number;
      return {
        label: `${placement}, ${when}`,
        value,
        text: percent(value),
        tone: n === 1 ? toneOf(placement === 'ring') : undefined,
      };
    }),
  );
  return {
    ok,
    data: { moduloMoved, ringMoved, liveHitRates: live },
    blocks: [
      counted,
      { kind: 'bars', title: 'Live: the hit rate as a fourth Redis node joins three', bars },
      text(
        ok
          ? 'Every key that moves is a miss. The ring moves only what the new node takes.'
          : 'The ring did no better than modulo.',
        toneOf(ok),
      ),
      code,
    ],
  };
};

function keyCount(given: string): number {
  try {
    if (whole(given) >= 1 && whole(given) <= MAX_KEYS) return whole(given);
  } catch {
    // Told below.
  }
  throw new Failure(`In this lesson, keys is how many there are: a whole number from 1 to ${count(MAX_KEYS)}.`);
}

async function joinLive(
  classroom: Classroom,
  placement: 'ring' | 'modulo',
): Promise<[before: number, justAfter: number, later: number]> {
  const { stack, freshness, connections, run } = classroom;
  const ids = Array.from({ length: Math.min(LIVE_PAGES, await stack.catalogSize()) }, (_, n) => n + 1);

  async function readAll(): Promise<number> {
    let hits = 0;
    for (const id of ids) if (sourceOf(await stack.instance(0).send('GET', `/products/${id}`)) === 'redis') hits++;
    run.signal.throwIfAborted();
    return hits / ids.length;
  }

  // Copies from an earlier layout would hide the dip.
  const { epoch } = await freshness.floor(1);
  const stores = connections.redis.map((_, node) => storeOn(classroom, node));
  await Promise.all(stores.flatMap((store) => ids.map((id) => store.drop(id, epoch))));
  await stack.set({ placement, cacheNodes: 3 });
  await readAll();
  const before = await readAll();
  await stack.set({ cacheNodes: 4 });
  return [before, await readAll(), await readAll()];
}
