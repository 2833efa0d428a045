import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { sourceOf } from '../../services/lab/src/api-client.ts';
import { until } from '../../services/lab/src/until.ts';
import { create, metric, startServers, times } from '../support/servers.ts';

const servers = await startServers();
const { env, sql, postgres } = servers;
const redis = servers.redis[0];
const hitsReturn = (api, id) =>
  until('hits', async () => sourceOf(await api.send('GET', `/products/${id}`)) === 'redis', 5000);

async function staysCorrect(a, b, id) {
  for (const priceCents of [1, 2, 3]) {
    await a.edit(id, { priceCents });
    assert.deepEqual(
      new Set((await times(20, () => b.page(id))).map((page) => page.priceCents)),
      new Set([priceCents]),
    );
    assert.equal((await b.send('GET', '/search?q=kettle')).status, 200);
  }
}

test('Redis frozen, then stopped, then missing at start', async () => {
  const [a, b] = await times(2, () => servers.api());
  redis.child.signal('SIGSTOP');
  await staysCorrect(a, b, 1).finally(() => redis.child.signal('SIGCONT'));
  await hitsReturn(b, 1);
  assert.equal((await b.page(1)).priceCents, 3);
  await until('no ownerless lock', async () => (await redis.cli('KEYS', '*{lock:*')) === '', 2000);

  await redis.child.stop('SIGKILL');
  const late = await servers.api();
  await staysCorrect(a, late, 2).finally(() => redis.child.start());
  for (const api of [a, late]) await hitsReturn(api, 2);
});

test('the replica hung, then dead', async () => {
  const replica = await servers.proxy(env.REPLICA_URL);
  const api = await servers.api({ STAGE: 'tuned', REPLICA_URL: replica.url });
  let searches = 0;
  for (const [id, fail] of [
    [3, replica.silence],
    [4, replica.cut],
  ]) {
    await until(
      'the replica',
      async () => (await api.send('GET', `/search?q=a${searches++}`)).headers['server-timing'].startsWith('replica'),
      5000,
    );
    fail();
    await staysCorrect(api, api, id);
    replica.restore();
  }
});

test('a search that the replica cancels is answered by the primary', async () => {
  const api = await servers.api();
  const locker = await servers.session();
  await locker.query('BEGIN; LOCK TABLE product_search');
  await sql('SELECT pg_switch_wal()');
  await servers.caughtUp();
  const searching = api.send('GET', '/search?q=kettle');
  const terminate = { text: "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock'" };
  await until('the search to wait', async () => (await servers.replica.query(terminate)).length, 2000);
  await locker.query('COMMIT');
  const reply = await searching;
  assert.match(reply.headers['server-timing'], /^primary/);
  assert.ok(reply.json().items.length > 0);
});

test('a drained pool answers 503, keeps its lease and leaks nothing', async () => {
  const api = await servers.api({ POOL_SIZE: '2' });
  const locker = await servers.session();
  for (let round = 0; round < 5; round++) {
    await locker.query('BEGIN; LOCK TABLE stock');
    const statuses = await times(50, (n) =>
      fetch(`${api.url}/products/${100 + 50 * round + n}`, { signal: AbortSignal.timeout(n % 2 ? 100 : 5000) }).then(
        (response) => `${response.status} ${response.headers.get('retry-after')}`,
        () => 'hung up',
      ),
    );
    assert.deepEqual(
      statuses,
      Array.from({ length: 50 }, (_, n) => (n % 2 ? 'hung up' : '503 1')),
    );
    assert.equal(await metric(api, 'lease_held'), 1);
    await locker.query('COMMIT');
  }
  assert.equal((await api.page(100)).id, 100);
  await until(
    'an idle pool',
    async () => (await metric(api, 'pool_clients')) === (await metric(api, 'pool_clients{state="idle"')),
  );
  assert.deepEqual(await sql("SELECT FROM pg_stat_activity WHERE state LIKE 'idle in transaction%'"), []);
});

test('a primary slower than the lease answers every read, and still lets hits through', async () => {
  const database = await servers.proxy(env.DATABASE_URL);
  const api = await servers.api({ DATABASE_URL: database.url });
  await hitsReturn(api, 5);
  // Opening a connection takes several round trips, which is longer than a request waits.
  await times(3, () => api.service.connections.primary.query({ text: 'SELECT pg_sleep(0.1)' }));
  database.delayReplies(600);
  await until('the lease to lapse', () => !api.service.parts.cache.status().leased);
  const replies = [];
  for (let n = 0; n < 6; n++) replies.push(await sleep(100).then(() => api.send('GET', '/products/5')));
  database.restore();
  assert.deepEqual(new Set(replies.map(({ status }) => status)), new Set([200]));
  assert.ok(replies.map(sourceOf).includes('redis'));
});

test('a poll on a connection that has gone silent is given up, and the lease returns', async () => {
  const database = await servers.proxy(env.DATABASE_URL);
  const api = await servers.api({ DATABASE_URL: database.url });
  const leased = () => api.service.parts.cache.status().leased;
  assert.equal(database.breakConnections('shelflife-poller', 'half-open'), 1);
  await until('the lease to lapse', () => !leased());
  await until('the lease to return', leased, 6000);
});

test('both databases crash in the middle of a write, and service returns unaided', async () => {
  const api = await servers.api({ STAGE: 'tuned' });
  const id = await create(api, { stock: 5 });
  const buy = () => api.send('POST', `/products/${id}/purchases`, { quantity: 1 }, { 'idempotency-key': 'mid-write' });
  await (await servers.session()).query('BEGIN; LOCK TABLE purchases');
  const buying = buy();
  await until('the write', servers.blockedStatements);
  for (const { child } of [postgres.primary, postgres.replica]) await child.stop('SIGQUIT').then(() => child.start());
  assert.equal((await buying).status, 503);
  await until('the retry', async () => (await buy()).status === 201);
  assert.equal((await api.page(id)).stock.available, 4);
});

test('a database that goes back in time does not match the copies of its lost future', async () => {
  const api = await servers.api({ STAGE: 'tuned' });
  const id = await create(api);
  await api.edit(id, { priceCents: 999 });
  const future = await api.send('GET', `/products/${id}`);
  await (await servers.session()).query(`
    BEGIN; ALTER TABLE products DISABLE TRIGGER USER;
    UPDATE products SET price_cents = 100, version = 1 WHERE id = ${id};
    ALTER TABLE products ENABLE TRIGGER USER; TRUNCATE shelflife_shop_log; COMMIT`);
  await until('the restored page', async () => (await api.page(id)).priceCents === 100, 3000);
  assert.equal((await api.edit(id, { priceCents: 5 })).version, future.json().version);
  assert.equal(
    (await api.send('GET', `/products/${id}`, undefined, { 'if-none-match': future.headers.etag })).json().priceCents,
    5,
  );
});

test('a holder frozen past its lock and its lease loses nothing, and serves nothing old', async () => {
  const [a, b] = [await servers.apiProcess({ STAGE: 'tuned' }), await servers.api({ STAGE: 'tuned' })];
  const id = await create(a, { stock: 10 });
  await a.page(id);
  const buy = (api) => api.call('POST', `/products/${id}/purchases`, { quantity: 1 });
  const blocker = await servers.session();
  await blocker.query(`BEGIN; SELECT FROM products WHERE id = ${id} FOR UPDATE`);
  const frozenPurchase = buy(a);
  await until('A to hold the lock', servers.blockedStatements);
  a.child.signal('SIGSTOP');
  await blocker.query('COMMIT');
  assert.equal((await buy(b)).version, 3);
  const reading = a.page(id);
  a.child.signal('SIGCONT');
  assert.equal((await reading).stock.available, 8);
  await frozenPurchase.then(
    ({ version }) => assert.equal(version, 2),
    ({ statusCode }) => assert.equal(statusCode, 503),
  );
});

test('a purchase whose instance is killed after the commit is charged once on retry', async () => {
  const database = await servers.proxy(env.DATABASE_URL);
  const [a, b] = [await servers.apiProcess({ DATABASE_URL: database.url }), await servers.api()];
  const id = await create(b, { stock: 10 });
  await b.page(id);
  const buy = (api) => api.send('POST', `/products/${id}/purchases`, { quantity: 1 }, { 'idempotency-key': 'killed' });
  const held = database.holdReplyTo('write_products');
  const lost = assert.rejects(buy(a));
  await held.reached;
  await until('the commit', async () => (await sql("SELECT FROM purchases WHERE idempotency_key = 'killed'")).length);
  await a.child.stop('SIGKILL');
  await lost;
  assert.equal((await buy(b)).headers['idempotent-replayed'], 'true');
  assert.equal((await b.page(id)).stock.available, 9);
});

test('on SIGTERM an instance finishes its requests and leaves the register', async () => {
  await sql('DELETE FROM shelflife_shop_register');
  const api = await servers.apiProcess();
  const blocker = await servers.session();
  await blocker.query('BEGIN; SELECT FROM products WHERE id = 6 FOR UPDATE');
  const editing = api.edit(6, { priceCents: 1 });
  await until('the write', servers.blockedStatements);
  const stopping = api.child.stop('SIGTERM');
  await until('the port to close', () =>
    fetch(`${api.url}/healthz`).then(
      () => false,
      () => true,
    ),
  );
  await blocker.query('COMMIT');
  assert.equal((await editing).id, 6);
  await stopping;
  assert.deepEqual(await sql('SELECT FROM shelflife_shop_register WHERE beat >= 0'), []);
});
