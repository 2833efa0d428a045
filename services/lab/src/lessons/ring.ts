import { type Cache, ring } from 'shelflife/cache';
import { modulo } from '../../../api/src/teaching/modulo.ts';
import { whole } from '../arguments.ts';
import { Failure } from '../failure.ts';
import { type Bar, type Block, count, percent, text, toneOf } from '../report.ts';
import type { Classroom, Lesson } from './classroom.ts';
import { countMoved, type Joining, type Moved, numbered } from './ring-count.ts';
import { explain } from './terms.ts';

const MAX_KEYS = 200_000;
const [LIVE_PAGES, LIVE_NODES] = [400, 4];
const PLACEMENTS = { modulo, ring };

type HitRates = [before: number, justAfter: number, later: number];

export const ringLesson: Lesson = async (classroom, { keys = '1000', nodes = 3, points = 50 }) => {
  const { stack, run } = classroom;
  const joining = { keys: keyCount(keys), nodes, points };
  classroom.step(`Placing ${count(joining.keys)} keys, before and after a node joins`);
  const moved = await countMoved(joining, run.signal);
  classroom.record(moved);
  classroom.show(explain('node', 'modulo'), explain('ring', 'point'), movedBars(joining, moved));
  if (stack.settings.REDIS_CLUSTER) {
    classroom.show(text('The live part is left out: Redis Cluster places its own keys.'));
    return { ok: true, conclusion: told(joining, moved) };
  }

  const instance = await classroom.newInstance({ redis: stack.topology.redis.map(({ url }) => url) });
  const live = {
    modulo: await joinLive(classroom, instance, 'modulo'),
    ring: await joinLive(classroom, instance, 'ring'),
  };
  const ok = live.ring[1] > live.modulo[1];
  const bars = Object.entries(live).flatMap(([placement, rates]) =>
    ['before', 'just after', 'next time round'].map((when, n): Bar => {
      const value = rates[n] as number;
      const tone = n === 1 ? toneOf(ok && placement === 'ring') : undefined;
      return { label: `${placement}, ${when}`, value, text: percent(value), tone };
    }),
  );
  classroom.record({ liveHitRates: live });
  classroom.show(explain('hit'), {
    kind: 'bars',
    title: 'Live: the hit rate as a fourth Redis node joins three',
    bars,
  });
  const dip = `Just after a fourth real Redis joined three, the cache answered ${percent(live.modulo[1], 0)} of reads by modulo and ${percent(live.ring[1], 0)} on the ring.`;
  return { ok, conclusion: `${told(joining, moved)} ${dip}` };
};

function keyCount(given: string): number {
  try {
    if (whole(given) >= 1 && whole(given) <= MAX_KEYS) return whole(given);
  } catch {
    // Told below.
  }
  throw new Failure(`In this lesson, keys is how many there are: a whole number from 1 to ${count(MAX_KEYS)}.`);
}

/** With few keys or few points, the ring can lose. */
function told({ keys, nodes }: Joining, { moduloMoved, ringMoved }: Moved): string {
  const figures = `When a server joined ${nodes}, modulo (placing each key by a remainder) moved ${count(moduloMoved)} of ${count(keys)} keys, and the ring (placing keys and servers on a circle) moved ${count(ringMoved)}.`;
  if (ringMoved < moduloMoved) return `${figures} The ring moved fewer, as it moves only what the new server takes.`;
  const why =
    nodes === 1
      ? 'With one server to start from, each moves about half.'
      : 'With so few keys or places on the circle, luck decides.';
  return `${figures} Here the ring moved ${ringMoved > moduloMoved ? 'more' : 'just as many'}. ${why}`;
}

function movedBars({ keys, nodes, points }: Joining, { moduloMoved, ringMoved }: Moved): Block {
  const bar = (label: string, value: number, rival = value): Bar => ({
    label,
    value,
    text: `${count(value)} (${percent(value / keys)})`,
    tone: value === rival ? undefined : toneOf(value < rival),
  });
  return {
    kind: 'bars',
    title: `Keys that move, of ${count(keys)}, when a node joins ${nodes} (points a node: ${count(points)})`,
    bars: [
      bar('modulo', moduloMoved, ringMoved),
      bar('ring', ringMoved, moduloMoved),
      bar("the new node's fair share", keys / (nodes + 1)),
    ],
  };
}

async function joinLive(classroom: Classroom, instance: Cache, placement: keyof typeof PLACEMENTS): Promise<HitRates> {
  classroom.step(`Adding a real Redis node, with keys placed by ${placement}`);
  const length = Math.min(LIVE_PAGES, await classroom.stack.catalogSize());
  let place = PLACEMENTS[placement](numbered('node', LIVE_NODES - 1));
  const pages = classroom.newPages({ place: (key) => place(key) })(instance);

  async function readAll(): Promise<number> {
    let hits = 0;
    for (let id = 1; id <= length; id++) {
      classroom.run.signal.throwIfAborted();
      if (instance.status().redis.filter(Boolean).length < LIVE_NODES)
        throw new Failure(`This lesson needs ${LIVE_NODES} Redis nodes, and not all of them answer.`);
      if ((await pages.read(id)).source === 'redis') hits++;
    }
    return hits / length;
  }

  await readAll();
  const before = await readAll();
  place = PLACEMENTS[placement](numbered('node', LIVE_NODES));
  return [before, await readAll(), await readAll()];
}
