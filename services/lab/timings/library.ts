import { type Cache, connect, type Kind, uninstall } from 'shelflife/cache';
import { count, percent, quantile } from '../src/report.ts';
import type { Stack } from '../src/stack.ts';
import { inParallel, msOf, show } from './stopwatch.ts';

const SIZES = [50_000, 5_000_000];
const [ROUNDS, UPDATES, KEYS, BULK_ROWS] = [9, 2000, 2000, 50_000];
const NAME = { name: 'timings' };

/** What the library costs a database of its own user's, on tables of two sizes. */
export async function timeLibrary({ primary, topology }: Stack): Promise<void> {
  const client = await primary.pool.connect();
  await client.query('SET synchronous_commit = off; SET statement_timeout = 0');
  const open = (table: string, more = {}): Promise<Cache> =>
    connect({
      ...NAME,
      postgres: topology.primary,
      redis: topology.redis[0]?.url,
      watch: { [table]: ['id'] },
      ...more,
    });
  const rowsOf = (cache: Cache, table: string): Kind<number, unknown> =>
    cache.define(table, {}, (id: number, uses) => {
      uses(table, { id });
      return primary.one({ text: `SELECT * FROM ${table} WHERE id = $1`, values: [id] });
    });
  async function create(table: string, rows: number): Promise<string> {
    await client.query(`CREATE TABLE ${table} (id integer, name text, n integer) WITH (fillfactor = 70)`);
    await client.query(`INSERT INTO ${table} SELECT id, 'Row ' || id, 0 FROM generate_series(1, ${rows}) id`);
    await client.query(`ALTER TABLE ${table} ADD PRIMARY KEY (id)`);
    return table;
  }
  const update = (table: string, id: number): Promise<unknown> =>
    client.query({ name: table, text: `UPDATE ${table} SET n = n + 1 WHERE id = $1`, values: [id] });

  const [bare, watched] = [await create('bare', BULK_ROWS), await create('watched', BULK_ROWS)];
  const cache = await open(watched, { memoryMb: 0 });
  const microseconds: Record<string, number[]> = { bare: [], watched: [] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const table of [bare, watched])
      microseconds[table]?.push(
        (1000 * (await msOf(() => inParallel(1, UPDATES, (n) => update(table, n + 1))))) / UPDATES,
      );
  }
  for (const table of [bare, watched]) {
    show(`library: one-row UPDATE, ${table}`, `${count(quantile(microseconds[table] ?? [], 0.5))} µs`);
    show(
      `library: UPDATE of ${count(BULK_ROWS)} rows, ${table}`,
      `${count(await msOf(() => client.query(`UPDATE ${table} SET n = 0`)))} ms`,
    );
  }

  await cache.sync();
  const ids = Array.from({ length: KEYS }, (_, n) => n + 1);
  const small = rowsOf(cache, watched);
  const oneByOne = (): Promise<void> => inParallel(1, KEYS, (n) => small.get(n + 1));
  const inHundreds = (): Promise<void> =>
    inParallel(1, KEYS / 100, (n) => small.getMany(ids.slice(100 * n, 100 * n + 100)));
  const ratios: number[] = [];
  await oneByOne();
  for (let round = 0; round < ROUNDS; round++) ratios.push((await msOf(oneByOne)) / (await msOf(inHundreds)));
  show('library: getMany of 100 small rows against 100 gets', `${quantile(ratios, 0.5).toFixed(1)}x`);

  await cache.close();
  await inParallel(1, KEYS / 20, (n) => update(watched, 20 * n + 1));
  let hits = 0;
  const restarted = await open(watched, {
    onRead: (_kind: string, source: string) => (hits += Number(source === 'redis')),
  });
  await rowsOf(restarted, watched).getMany(ids);
  await restarted.close();
  show('library: hits after a restart, with 5% of rows changed', percent(hits / KEYS));

  for (const rows of SIZES) {
    const table = await create(`rows_${rows}`, rows);
    await (await open(table)).close();
    const heapBefore = heapMb();
    let started: Cache | undefined;
    const ms = await msOf(async () => (started = await open(table)));
    show(`library: connect, ${count(rows)} rows`, `${count(ms)} ms, ${(heapMb() - heapBefore).toFixed(1)} MB`);
    await started?.close();
  }
  client.release(true);
  await uninstall(topology.primary, NAME);
}

function heapMb(): number {
  (globalThis.gc as () => void)();
  return process.memoryUsage().heapUsed / 2 ** 20;
}
