import { separateFlights, sharedFlights } from '../../../api/src/cache/flights.ts';
import type { Load, Read } from '../../../api/src/cache/read-path.ts';
import { loadInEightQueries } from '../../../api/src/catalog/page.ts';
import { pageQueries } from '../example/meter.ts';
import { count, text, toneOf } from '../report.ts';
import { until } from '../until.ts';
import { type Classroom, excerpt, type Lesson, readerWith, storeOn } from './classroom.ts';

const READERS = 500;
const TTL_MS = 1000;

interface Wave {
  loads: number;
  queries: number;
  ms: number;
}

export const stampede: Lesson = async (classroom) => {
  const [separate, shared] = [await wave(classroom, false), await wave(classroom, true)];
  const ok = shared.loads === 1 && separate.loads > 1;
  const told = ({ loads, queries, ms }: Wave): string =>
    `${count(queries)} queries in ${count(loads)} ${loads === 1 ? 'load' : 'loads'}; all answered in ${count(ms)} ms`;
  return {
    ok,
    data: { readers: READERS, separate, shared },
    blocks: [
      {
        kind: 'bars',
        title: `${READERS} readers on two instances arrive just after the page expires. Postgres counts:`,
        bars: [
          { label: 'each loads it', value: separate.queries, text: told(separate), tone: 'bad' },
          { label: 'shared loads', value: shared.queries, text: told(shared), tone: 'good' },
        ],
      },
      text(
        ok
          ? 'Within an instance, readers join the load in flight. Across instances, the first claims it in Redis.'
          : 'The loads were not shared.',
        toneOf(ok),
      ),
      excerpt('cache/flights.ts', 'return async (id, floor'),
    ],
  };
};

async function wave(classroom: Classroom, shareLoads: boolean): Promise<Wave> {
  const { stack, freshness, newProduct } = classroom;
  const id = await newProduct('Front-page kettle');
  let loads = 0;
  const load: Load = (database, page) => {
    loads++;
    return loadInEightQueries(database, page);
  };
  const store = storeOn(classroom, 0, { ttlMs: TTL_MS, shareLoads });
  const instance = (): Read =>
    readerWith(classroom, { store, load, flights: shareLoads ? sharedFlights() : separateFlights() });
  const [a, b] = [instance(), instance()];

  await a(id);
  await until('the page to expire', async () => !(await store.get(id, await freshness.floor(id))));
  loads = 0;
  const [queriesBefore, began] = [await pageQueries(stack.primary), performance.now()];
  await Promise.all(Array.from({ length: READERS }, (_, n) => (n % 2 ? a : b)(id)));
  const ms = performance.now() - began;
  return { loads, ms, queries: (await pageQueries(stack.primary)) - queriesBefore };
}
