import type { Answer, Load } from '../../../api/src/cache/read-path.ts';
import { loadInEightQueries } from '../../../api/src/catalog/page.ts';
import type { Guard } from '../../../api/src/freshness/freshness.ts';
import type { ProductPage } from '../api-client.ts';
import { replicaCaughtUp, replicaPaused } from '../faults/replica.ts';
import { gate } from '../gate.ts';
import { type Block, type Step, text, toneOf } from '../report.ts';
import { type Classroom, excerpt, type Lesson, readerWith } from './classroom.ts';

const NEW_PRICE = 2000;
const EDIT: Step = { actor: 'writer', text: 'sets the price to $20, deletes the cached page, and is acknowledged' };

interface Outcome {
  stale: boolean;
  steps: Step[];
}

const dollars = ({ copy }: Answer): number => (JSON.parse(copy.body.toString()) as ProductPage).priceCents / 100;

export const staleFill: Lesson = async (classroom) => {
  const [off, on] = [classroom.freshness.withoutGuard(), classroom.freshness];
  const late = { off: await lateFill(classroom, off), on: await lateFill(classroom, on) };
  const lagging = { off: await laggingRefill(classroom, off), on: await laggingRefill(classroom, on) };
  const ok = late.off.stale && lagging.off.stale && !late.on.stale && !lagging.on.stale;
  const timeline = (title: string, { steps }: Outcome): Block => ({ kind: 'timeline', title, steps });
  return {
    ok,
    data: {
      lateFill: { staleWithGuardOff: late.off.stale, staleWithGuardOn: late.on.stale },
      laggingRefill: { staleWithGuardOff: lagging.off.stale, staleWithGuardOn: lagging.on.stale },
    },
    blocks: [
      timeline('The late fill, guard off', late.off),
      timeline('The late fill, guard on', late.on),
      timeline('The lagging refill, guard off', lagging.off),
      timeline('The lagging refill, guard on', lagging.on),
      text(
        ok
          ? 'A delete can be overtaken. A floor cannot: whatever is older than the last write is not served.'
          : 'The reads were not as expected.',
        toneOf(ok),
      ),
      excerpt('cache/read-path.ts', 'async function fromDatabase'),
    ],
  };
};

async function lateFill(classroom: Classroom, guard: Guard): Promise<Outcome> {
  const id = await classroom.newProduct('Late-fill teapot');
  const slow = gate();
  const load: Load = (database, page) => loadInEightQueries(database, page).finally(slow.pass);
  const first = readerWith(classroom, { guard, load })(id);
  await slow.reached;
  await classroom.stack.gateway.edit(id, { priceCents: NEW_PRICE }).finally(slow.open);
  const old = dollars(await first);

  return ending(await readerWith(classroom, { guard })(id), 'passes over a copy below its floor and ', [
    { actor: 'reader 1', text: `misses, reads $${old} from the database, and is held up` },
    EDIT,
    { actor: 'reader 1', text: `wakes, and puts its $${old} page in Redis` },
  ]);
}

async function laggingRefill(classroom: Classroom, guard: Guard): Promise<Outcome> {
  const { stack } = classroom;
  const id = await classroom.newProduct('Lagging-refill teapot');
  await replicaCaughtUp(stack);
  const resume = await replicaPaused.start(stack);
  await stack.gateway.edit(id, { priceCents: NEW_PRICE });
  const read = readerWith(classroom, { guard, replica: (work) => work(stack.replica) });
  const first = await read(id);
  await resume();
  await replicaCaughtUp(stack);

  const rejected = first.source === 'primary' ? 'finds the replica below its floor, ' : '';
  return ending(await read(id), '', [
    { actor: 'replica', text: 'falls behind' },
    EDIT,
    { actor: 'reader 1', text: `misses, ${rejected}and caches $${dollars(first)} from the ${first.source}` },
    { actor: 'replica', text: 'catches up' },
  ]);
}

function ending(answer: Answer, ifFresh: string, steps: Step[]): Outcome {
  const stale = dollars(answer) !== NEW_PRICE / 100;
  const got = `gets $${dollars(answer)} from ${answer.source === 'redis' ? 'Redis' : `the ${answer.source}`}`;
  const text = stale ? `${got}, as will everyone until the TTL ends` : `${ifFresh}${got}`;
  return { stale, steps: [...steps, { actor: 'reader 2', text, tone: toneOf(!stale) }] };
}
