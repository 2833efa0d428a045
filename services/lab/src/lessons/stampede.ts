import type { Cache } from 'shelflife/cache';
import { loadInEightQueries } from '../../../api/src/catalog/page.ts';
import { Database, type Statement } from '../../../api/src/db/database.ts';
import { type Bar, count, text, toneOf } from '../report.ts';
import { until } from '../until.ts';
import type { Classroom, Lesson, Pages } from './classroom.ts';
import { explain } from './terms.ts';

const READERS = 500;
const TTL_SECONDS = 1;

interface Wave {
  loads: number;
  queries: number;
  ms: number;
}

/** A pool that only the lesson uses, so that nobody else's reads are counted. */
class CountingDatabase extends Database {
  queries = 0;

  override async pipeline<Rows extends unknown[]>(statements: Statement[]): Promise<{ [N in keyof Rows]: Rows[N][] }> {
    const rows = await super.pipeline<Rows>(statements);
    this.queries += statements.filter(({ text }) => !/^(BEGIN|COMMIT)/.test(text)).length;
    return rows;
  }
}

export const stampede: Lesson = async (classroom) => {
  const instances = [await classroom.newInstance(), await classroom.newInstance()];
  const bars: Bar[] = [];
  const separate = await wave(classroom, instances, false);
  classroom.record({ readers: READERS, separate });
  bars.push(barOf('each loads it', separate));
  const title = `Queries when ${READERS} readers on two instances arrive just after the page expires`;
  classroom.show(explain('stampede', 'instance', 'load'), { kind: 'bars', title, bars });

  const shared = await wave(classroom, instances, true);
  classroom.record({ shared });
  bars.push(barOf('shared loads', shared));
  classroom.show(
    text(
      'Within an instance, readers wait for the load that has begun. Across instances, the first claims it in Redis.',
    ),
  );

  const ok = shared.loads === 1 && separate.loads > 1;
  const figures = `${READERS} readers caused ${count(separate.queries)} queries when each fetched the page for itself, and ${count(shared.queries)} when they waited for the first.`;
  return { ok, conclusion: ok ? figures : `${figures} That should have been many fetches, and then one.` };
};

function barOf(label: string, { loads, queries, ms }: Wave): Bar {
  const told = `${count(queries)} queries in ${count(loads)} ${loads === 1 ? 'load' : 'loads'}; all answered in ${count(ms)} ms`;
  return { label, value: queries, text: told, tone: toneOf(loads === 1) };
}

async function wave(classroom: Classroom, instances: Cache[], shareLoads: boolean): Promise<Wave> {
  classroom.step(`Sending ${READERS} readers who ${shareLoads ? 'wait for the first' : 'each fetch the page'}`);
  const { topology, log } = classroom.stack;
  const id = await classroom.newProduct('Front-page kettle');
  const limits = { poolSize: 10, waitMs: 20_000, statementMs: 5000 };
  const database = new CountingDatabase({ name: "lesson's primary", url: topology.primary, log, ...limits });
  let loads = 0;
  const pages = classroom.newPages({ ttlSeconds: TTL_SECONDS, shareLoads }, (page, uses) => {
    loads++;
    return loadInEightQueries(database, page, uses);
  });
  const [a, b] = instances.map(pages) as [Pages, Pages];

  try {
    await a.get(id);
    await until('the page to expire', async () => !(await a.unverified(id)));
    loads = database.queries = 0;
    const began = performance.now();
    await Promise.all(Array.from({ length: READERS }, (_, n) => (n % 2 ? a : b).get(id)));
    return { loads, ms: performance.now() - began, queries: database.queries };
  } finally {
    await database.close();
  }
}
