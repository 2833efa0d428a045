import type { Answer, Cache } from 'shelflife/cache';
import { loadInEightQueries, type Page } from '../../../api/src/catalog/page.ts';
import { textbookRead } from '../../../api/src/teaching/textbook.ts';
import type { ProductPage } from '../api-client.ts';
import { gate } from '../gate.ts';
import { type Step, toneOf } from '../report.ts';
import { until } from '../until.ts';
import type { Classroom, Lesson, Pages } from './classroom.ts';
import { explain } from './terms.ts';

const NEW_DOLLARS = 20;
const EDIT: Step = {
  actor: 'writer',
  text: `sets the price to $${NEW_DOLLARS}, deletes the cached page, and is told that it is done`,
};

/** Plays one race, and gives its steps and what a reader got afterwards. */
type Race = (classroom: Classroom, instance: Cache, guard: boolean) => Promise<[Step[], Answer<Page>]>;

const dollars = ({ body }: Page): number => (JSON.parse(body.toString()) as ProductPage).priceCents / 100;
const read = async (pages: Pages, id: number, guard: boolean): Promise<Answer<Page>> =>
  guard ? pages.read(id) : textbookRead(pages, id);

export const staleFill: Lesson = async (classroom) => {
  const instance = await classroom.newInstance({ replica: classroom.stack.topology.replica });

  async function isStale(name: string, race: Race, guard: boolean): Promise<boolean> {
    const title = `${name}, guard ${guard ? 'on' : 'off'}`;
    classroom.step(title);
    const [steps, { value, source }] = await race(classroom, instance, guard);
    const stale = dollars(value) !== NEW_DOLLARS;
    const got = `gets $${dollars(value)} from ${source === 'redis' ? 'Redis' : `the ${source}`}`;
    const text = stale ? `${got}, as will everyone until the TTL ends` : got;
    classroom.show({ kind: 'timeline', title, steps: [...steps, { actor: 'reader 2', text, tone: toneOf(!stale) }] });
    return stale;
  }

  classroom.show(explain('hit', 'fill', 'TTL', 'replica'), explain('floor', 'guard'));
  let [staleOff, staleOn] = [0, 0];
  for (const [key, name, race] of RACES) {
    const [staleWithGuardOff, staleWithGuardOn] = [await isStale(name, race, false), await isStale(name, race, true)];
    classroom.record({ [key]: { staleWithGuardOff, staleWithGuardOn } });
    staleOff += Number(staleWithGuardOff);
    staleOn += Number(staleWithGuardOn);
  }

  const ok = staleOff === RACES.length && staleOn === 0;
  const figures = `The old price came back in ${staleOff} of ${RACES.length} races when a write only deleted the cached page, and in ${staleOn} when each copy was checked against the last write.`;
  return {
    ok,
    conclusion: `${figures} ${ok ? 'A slow reader can undo a delete, but cannot make an old copy new.' : `That should have been ${RACES.length} and 0.`}`,
  };
};

async function edit({ stack }: Classroom, pages: Pages, id: number): Promise<void> {
  await stack.gateway.edit(id, { priceCents: NEW_DOLLARS * 100 });
  await pages.drop(id);
}

const lateFill: Race = async (classroom, instance, guard) => {
  const id = await classroom.newProduct('Late-fill teapot');
  const slow = gate();
  const pages = classroom.newPages({}, (page, uses) =>
    loadInEightQueries(classroom.stack.primary, page, uses).finally(slow.pass),
  )(instance);
  const first = read(pages, id, guard);
  await slow.reached;
  const [{ value }] = await Promise.all([first, edit(classroom, pages, id).finally(slow.open)]);
  const { outdated } = await until('the late fill to reach Redis', () => pages.unverified(id), 3000);

  const steps: Step[] = [
    { actor: 'reader 1', text: `misses, reads $${dollars(value)} from the database, and is held up` },
    EDIT,
    { actor: 'reader 1', text: `wakes, and puts its $${dollars(value)} page in Redis` },
  ];
  if (guard && outdated) steps.push({ actor: 'reader 2', text: 'passes over that copy, which is below its floor' });
  return [steps, await read(pages, id, guard)];
};

const laggingRefill: Race = async (classroom, instance, guard) => {
  const id = await classroom.newProduct('Lagging-refill teapot');
  const loaded: string[] = [];
  // The textbook's loader reads the replica whatever it is told.
  const pages = classroom.newPages({ replica: guard }, async (page, uses, told) => {
    const server = guard ? told : 'replica';
    const value = await loadInEightQueries(classroom.stack[server], page, uses);
    loaded.push(`$${dollars(value)} from the ${server}`);
    return value;
  })(instance);

  const first = await classroom.withReplicaPaused(async () => {
    await edit(classroom, pages, id);
    return read(pages, id, guard);
  });
  const reads = loaded.join(', finds that below its floor, reads ');
  const steps: Step[] = [
    { actor: 'replica', text: 'falls behind' },
    EDIT,
    { actor: 'reader 1', text: `misses, reads ${reads}, and caches $${dollars(first.value)}` },
    { actor: 'replica', text: 'catches up' },
  ];
  return [steps, await read(pages, id, guard)];
};

const RACES: [key: string, name: string, race: Race][] = [
  ['lateFill', 'The late fill', lateFill],
  ['laggingRefill', 'The lagging refill', laggingRefill],
];
