import assert from 'node:assert/strict';
import { test } from 'node:test';
import pg from 'pg';
import Postgrator from 'postgrator';
import { inPackage } from '../../services/lab/src/paths.ts';
import { create, startServers } from '../support/servers.ts';

const servers = await startServers({ catalogSize: 0 });

/** The checksums that the first release recorded for its migrations. */
const RELEASED = [
  'c40c8da07e8f605df32d273c1fe0e55e',
  '19c9c641481e746709e609441bd4354a',
  '116722a4f93638ae94a63465bdb059af',
  '2f56d9205023c8cb61805c0409e1a5e0',
  '80a1abd0fce948fc8313a14ccc9629fb',
  '82edd392710c6d1bee0c610fa579c63c',
  'f9b58b4fd246101884faa44a85e8c476',
];

async function database(name) {
  await servers.sql(`CREATE DATABASE ${name} OWNER shelflife`);
  const url = servers.env.DATABASE_URL.replace(/shelflife$/, name);
  const client = new pg.Client(url);
  await client.connect();
  servers.later(() => client.end());
  return { client, start: (more) => servers.api({ DATABASE_URL: url, REPLICA_URL: '', ...more }) };
}

test('a database of the first release opens whole, and its versions go on', async () => {
  const { client, start } = await database('released');
  const migrationPattern = inPackage('services/api/src/**/*.do.*.sql');
  await new Postgrator({
    driver: 'pg',
    migrationPattern,
    newline: 'LF',
    execQuery: (sql) => client.query(sql),
  }).migrate('7');
  const { rows } = await client.query('SELECT md5 FROM schemaversion WHERE version > 0 ORDER BY version');
  assert.deepEqual(
    rows.map(({ md5 }) => md5),
    RELEASED,
    'a released migration is never edited',
  );

  for (const change of [
    ...['الألوان المائية', 'ألعاب أطفال', 'Gone'].map((name) => ({
      kind: 'create',
      fields: { name, priceCents: 100, stock: 5 },
    })),
    { kind: 'edit', id: 1, fields: { priceCents: 250 } },
    { kind: 'review', id: 1, fields: { rating: 4, author: 'Noor', body: 'Good' } },
    { kind: 'purchase', id: 1, fields: { quantity: 2 }, idempotencyKey: 'before' },
    { kind: 'delete', id: 3 },
  ])
    await client.query('SELECT write_products($1)', [JSON.stringify([change])]);
  await client.query("CREATE TABLE notes (item integer); CALL shown_on_page('notes', 'item')");

  const api = await start({ CATALOG_SIZE: '50' });
  const { version, priceCents, stock, rating, reviews } = await api.page(1);
  assert.deepEqual(
    [version, priceCents, stock, rating, reviews[0].author],
    [4, 250, { available: 3, sold: 2 }, { count: 1, average: 4 }, 'Noor'],
  );
  assert.deepEqual([(await api.page(2)).version, (await api.send('GET', '/products/3')).status], [1, 404]);
  const again = await api.send('POST', '/products/1/purchases', { quantity: 2 }, { 'idempotency-key': 'before' });
  assert.deepEqual([again.json(), again.headers['idempotent-replayed']], [{ id: 1, version: 4 }, 'true']);
  assert.deepEqual([(await api.edit(1, { stock: 9 })).version, await create(api)], [5, 4]);
  const found = async (q) => (await api.call('GET', `/search?${new URLSearchParams({ q })}`)).items.map(({ id }) => id);
  assert.deepEqual([await found('ألوان'), await found('الألعاب'), await found('أطف')], [[1], [2], [2]]);
  assert.equal((await client.query('INSERT INTO notes VALUES (1)')).rowCount, 1);
});

test('another program’s schemaversion table is left alone', async () => {
  const { client, start } = await database('occupied');
  await client.query(
    "CREATE TABLE schemaversion (version bigint PRIMARY KEY, name text); INSERT INTO schemaversion VALUES (40, 'theirs')",
  );
  const api = await start();
  assert.equal((await api.page(await create(api))).version, 1);
  assert.deepEqual((await client.query('SELECT * FROM schemaversion')).rows, [{ version: '40', name: 'theirs' }]);
});
