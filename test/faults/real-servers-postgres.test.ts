import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { sourceOf } from '../../services/lab/src/api-client.ts';
import { freePort } from '../../services/lab/src/launcher/ports.ts';
import { postgresUser } from '../../services/lab/src/launcher/tools.ts';
import { until } from '../../services/lab/src/until.ts';
import { startLibraryServers } from '../support/library.ts';
import { buy, hitsReturn, loggingApi, statuses } from '../support/real-servers.ts';
import { create, times } from '../support/servers.ts';

const servers = await startLibraryServers();
const { site, env, sql, postgres, users } = servers;
// The shop's role is named shelflife, and would put its tables in a schema of that name.
const instance = (options) => servers.instance({ schema: 'cache', ...options });

const pgbouncer = [...process.env.PATH.split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'pgbouncer'))
  .find(existsSync);
const needsPgbouncer = { skip: !pgbouncer && !process.env.CI && 'pgbouncer is not installed' };

/** PgBouncer in transaction mode, and otherwise with its defaults. Gives the URL that leads through it. */
async function startPgbouncer(...more: string[]) {
  const url = new URL(env.DATABASE_URL);
  const server = `* = host=127.0.0.1 port=${url.port}`;
  url.port = String(await freePort());
  const folder = mkdtempSync(join(tmpdir(), 'shelflife-test-'));
  const listen = ['listen_addr = 127.0.0.1', `listen_port = ${url.port}`, 'unix_socket_dir ='];
  const config = ['[databases]', server, '[pgbouncer]', 'pool_mode = transaction', 'auth_file = users', ...listen];
  writeFileSync(join(folder, 'pgbouncer.ini'), [...config, ...more].join('\n'));
  writeFileSync(join(folder, 'users'), `"${url.username}" "${url.password}"\n`);
  chmodSync(folder, 0o755);
  const isReady = () => new pg.Pool({ connectionString: url.href, maxUses: 1 }).query('SELECT');
  const command = [pgbouncer, 'pgbouncer.ini'];
  const child = site.add({ name: 'pgbouncer', command, cwd: folder, ...(await postgresUser()), isReady });
  servers.later(() => child.stop('SIGTERM').then(() => rmSync(folder, { recursive: true })));
  await child.start();
  return url.href;
}

/** Changes a default of the whole server, for open sessions too, until the test ends. */
async function setDefault(name: string, value: string) {
  const admin = await servers.session();
  await admin.query('SET default_transaction_read_only = off');
  const reload = (statement) => admin.query(statement).then(() => admin.query('SELECT pg_reload_conf()'));
  const fresh = new pg.Pool({ connectionString: env.DATABASE_URL, maxUses: 1 });
  const shown = async () => (await fresh.query(`SHOW ${name}`)).rows[0][name];
  const reset = () =>
    reload(`ALTER SYSTEM RESET ${name}`).then(() => until(name, async () => (await shown()) !== value));
  servers.later(reset);
  await reload(`ALTER SYSTEM SET ${name} = '${value}'`);
  await until(name, async () => (await shown()) === value);
  return reset;
}

test('the library installs itself and works through PgBouncer', needsPgbouncer, async () => {
  // Three instances on two server connections, so that none keeps a session to itself.
  const url = await startPgbouncer('default_pool_size = 2');
  const caches = await times(3, () => instance({ postgres: url }));
  const kinds = caches.map((cache) => users(cache));
  for (let n = 0; n < 12; n++) {
    await sql('UPDATE app.users SET visits = $1 WHERE id = 1', n);
    await caches[n % 3].sync();
    for (const kind of kinds) assert.equal((await kind.get(1)).visits, n);
  }
  await until('a hit', async () => (await kinds[0].read(1)).source === 'memory', 3000);
  for (const { logged } of caches) assert.deepEqual(logged, []);
});

test('the shop stops at PgBouncer, before it migrates, and names the fix', needsPgbouncer, async () => {
  const ignoring = 'ignore_startup_parameters = options, statement_timeout, idle_in_transaction_session_timeout';
  for (const url of [await startPgbouncer(), await startPgbouncer(ignoring)])
    for (const variable of ['DATABASE_URL', 'REPLICA_URL'])
      await assert.rejects(servers.api({ [variable]: url }), { message: RegExp(`^${variable} .*PgBouncer.*own host`) });
  assert.deepEqual(await sql("SELECT to_regclass('products') AS found"), [{ found: null }]);
});

test('a read-only primary refuses writes and answers reads, from the start too, and then recovers', async () => {
  const early = await loggingApi(servers);
  await hitsReturn(early, 1);
  const reset = await setDefault('default_transaction_read_only', 'on');
  const late = await loggingApi(servers);
  const [{ name }] = await sql('SELECT name FROM products WHERE id = 2');
  for (const api of [early, late]) {
    const refused = await times(5, () => api.send('PATCH', '/products/2', { name: 'Renamed' }));
    assert.deepEqual(statuses(refused), [503]);
    assert.match(refused[0].json().detail, /read-only/);
    assert.equal((await api.page(2)).name, name);
    assert.equal((await api.send('GET', '/search?q=kettle')).status, 200);
  }
  await hitsReturn(early, 2);

  await reset();
  await late.edit(2, { name: 'Renamed' });
  assert.equal((await early.page(2)).name, 'Renamed');
  await hitsReturn(late, 2);
  await early.loggedOnce(/^refusing/, /read-only/, /no longer refusing/);
  await early.loggedOnce(/cannot write/, /read-only/, /writing to the primary again/);
});

test('sessions that began read-only are replaced once the role can write again', async () => {
  await sql('ALTER ROLE shelflife SET default_transaction_read_only = on');
  const api = await servers.api().finally(() => sql('ALTER ROLE shelflife RESET default_transaction_read_only'));
  await api.service.connections.writer.query({ text: 'SET default_transaction_read_only = on' });
  await until('a write', () => api.edit(3, { priceCents: 3 }), 3000);
  await hitsReturn(api, 3);
});

for (const level of ['repeatable read', 'serializable']) {
  test(`20 creates and 20 purchases at once all pass when the default isolation is ${level}`, async () => {
    await setDefault('default_transaction_isolation', level);
    // A URL's own options must not replace the shop's.
    const DATABASE_URL = `${env.DATABASE_URL}?options=-c%20search_path%3Dpublic`;
    const apis = await times(2, () => servers.api({ DATABASE_URL, STAGE: 'baseline' }));
    const [id] = await times(20, (n) => create(apis[n % 2], { stock: 20 }));
    assert.deepEqual(statuses(await times(20, (n) => buy(apis[n % 2], id))), [201]);
    assert.equal((await apis[0].page(id)).stock.available, 0);
  });
}

test('edits that a bulk update blocks leave every read answered', async () => {
  await servers.redis[0].cli('FLUSHALL');
  const api = await servers.api();
  const bulk = await servers.session();
  await bulk.query('BEGIN; UPDATE products SET price_cents = price_cents + 1');
  const at40ASecond = (send) => times(120, (n) => sleep(25 * n).then(() => send(`/products/${50 + n}`)));
  const [edits, reads] = await Promise.all([
    at40ASecond((path) => api.send('PATCH', path, { priceCents: 7 })),
    at40ASecond((path) => api.send('GET', path)),
  ]);
  await bulk.query('ROLLBACK');
  assert.deepEqual([statuses(edits), statuses(reads)], [[503], [200]]);
  assert.deepEqual(new Set(reads.map(sourceOf)), new Set(['primary']));
});

test('an outage of the replica, and one of the primary, are each logged once', async () => {
  const [primary, replica] = [await servers.proxy(env.DATABASE_URL), await servers.proxy(env.REPLICA_URL)];
  const api = await loggingApi(servers, { DATABASE_URL: primary.url, REPLICA_URL: replica.url });
  const search = async () => (await api.send('GET', '/search?q=a')).headers['server-timing'];
  replica.cut();
  for (let n = 0; n < 12; n++) assert.match(await sleep(100).then(search), /^primary/);
  replica.restore();
  await until('the replica', async () => /^replica/.test(await search()));
  await api.loggedOnce(/replica failed/, /terminated|ECONN|EPIPE/, /replica again/);

  primary.cut();
  for (let n = 0; n < 12; n++)
    await assert.rejects(
      sleep(100).then(() => api.page(180 + n)),
      { statusCode: 503 },
    );
  primary.restore();
  await api.loggedOnce(/cannot poll/, /terminated|ECONN|EPIPE/, /polling the primary again/);
  await api.loggedOnce(/^refusing/, /terminated|ECONN|EPIPE/, /no longer refusing/);
  const warnings = api.lines.map((line) => JSON.parse(line)).flatMap(({ level, msg }) => (level >= 40 ? [msg] : []));
  assert.deepEqual(warnings, [...new Set(warnings)]);
});

// Last, because it ends the primary.
test('after a failover to a replica that lacks the last writes, no copy of them is served', async () => {
  const address = await servers.proxy(env.DATABASE_URL);
  const apis = [
    await servers.api({ DATABASE_URL: address.url }),
    await servers.api({ DATABASE_URL: address.url, STAGE: 'tuned' }),
  ];
  const cache = await instance({ postgres: address.url });
  const pool = new pg.Pool({ connectionString: address.url, maxUses: 1 });
  const visits = cache.define('visits', {}, async (id, uses) => {
    uses('app.users', { id });
    return (await pool.query('SELECT visits FROM app.users WHERE id = $1', [id])).rows[0].visits;
  });
  const id = await create(apis[0], { priceCents: 100 });
  await servers.caughtUp();

  // The history that will be lost, cached in every tier.
  await postgres.replica.child.stop();
  await apis[0].edit(id, { priceCents: 999 });
  const lostId = await create(apis[0]);
  await sql('UPDATE app.users SET visits = 999 WHERE id = 2');
  await cache.sync();
  for (const api of apis) await Promise.all([hitsReturn(api, id), hitsReturn(api, lostId)]);
  await until('a hit', async () => (await visits.read(2)).source === 'memory');
  assert.equal(await visits.get(2), 999);
  const lost = await apis[1].send('GET', `/products/${id}`);

  await postgres.primary.child.stop('SIGQUIT');
  await postgres.replica.child.start();
  await sleep(500); // The documented wait: every lease from the old primary has then ended.
  address.moveTo(env.REPLICA_URL);
  const seen = new Set();
  const look = async () => {
    for (const api of apis) seen.add((await api.send('GET', `/products/${id}`)).json().priceCents ?? 'refused');
    seen.add(await visits.get(2));
  };
  await look();
  assert.equal((await apis[0].send('PATCH', `/products/${id}`, { priceCents: 1 })).status, 503);
  const promoting = until('promotion', () => servers.replica.query({ text: 'SELECT pg_promote()' }));
  const leased = () => [cache, ...apis.map(({ service }) => service.parts.cache)].every((each) => each.status().leased);
  await until('leases', () => look().then(leased), 10_000);
  await promoting;
  for (const api of apis) await hitsReturn(api, id);
  await until('a hit', async () => (await visits.read(2)).source === 'memory', 5000);
  await look();
  assert.deepEqual(seen, new Set([100, 0]));
  for (const api of apis) assert.equal((await api.send('GET', `/products/${lostId}`)).status, 404);

  // The new history reaches the lost version's number, and is told apart from it.
  assert.equal((await apis[0].edit(id, { priceCents: 5 })).version, lost.json().version);
  const { etag } = lost.headers;
  assert.equal(
    (await apis[1].send('GET', `/products/${id}`, undefined, { 'if-none-match': etag })).json().priceCents,
    5,
  );
  assert.equal((await apis[1].send('PATCH', `/products/${id}`, { priceCents: 6 }, { 'if-match': etag })).status, 412);
});
