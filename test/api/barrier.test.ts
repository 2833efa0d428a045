// Each of these is a way in which a simpler barrier serves old data.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LEASE_MS } from '../../services/api/src/freshness/lease.ts';
import { gate } from '../../services/lab/src/gate.ts';
import { until } from '../../services/lab/src/until.ts';
import { create, metric, startServers, times } from '../support/servers.ts';

const servers = await startServers();
const { env, sql } = servers;
const tuned = (settings = {}) => servers.api({ STAGE: 'tuned', ...settings });
const outwaited = (api) => metric(api, 'barrier_seconds_count{outcome="outwaited"');

/** Keeps an instance's next poll from it, so that it can learn of a write only from the barrier. */
async function blind(api) {
  const { poller } = api.service.connections;
  const held = gate();
  const one = poller.one;
  poller.one = (statement) => one.call(poller, statement).finally(held.pass);
  const restore = () => {
    poller.one = one;
    held.open();
  };
  servers.later(restore);
  await held.reached;
  return restore;
}

test('a write announces every page that it changed', async () => {
  const [a, b] = await times(2, () => tuned());
  const [renamed, deleted] = (await b.page(1)).related;
  await blind(b);
  await a.edit(renamed.id, { name: 'Renamed' });
  assert.equal((await b.page(1)).related[0].name, 'Renamed');
  await a.call('DELETE', `/products/${deleted.id}`);
  assert.equal((await b.page(1)).related.length, 3);
});

test('a writer still waits for an instance that Redis knows nothing of', async () => {
  const redis = await servers.proxy(env.REDIS_URL);
  const [a, b] = await Promise.all([tuned(), tuned({ REDIS_URL: redis.url })]);
  await b.page(2);
  redis.cut();
  await servers.redis[0].cli('FLUSHALL');
  const unblind = await blind(b);
  await a.edit(2, { priceCents: 9 });
  assert.deepEqual([await outwaited(a), b.service.parts.freshness.leased], [1, false]);
  const reading = b.page(2);
  unblind();
  assert.equal((await reading).priceCents, 9);
});

test('an instance that joins serves nothing while a writer may not know of it', async () => {
  const a = await tuned();
  await blind(a);
  await tuned();
  assert.equal(a.service.parts.freshness.leased, false);
  await a.edit(3, { priceCents: 9 });
  assert.equal(await outwaited(a), 1, 'a writer with no lease waits the full period');
});

test('an instance whose registration expired joins again before it serves', async () => {
  const [a, b] = await times(2, () => tuned());
  await b.page(4);
  const unblind = await blind(b);
  await until('A to remove B', async () => (await sql('SELECT FROM page_readers')).length === 1);
  await a.edit(4, { priceCents: 9 });
  const thawedAt = performance.now();
  unblind();
  assert.equal((await b.page(4)).priceCents, 9);
  assert.ok(performance.now() - thawedAt >= LEASE_MS);
  assert.equal((await sql('SELECT FROM page_readers')).length, 2);
});

test('a replayed purchase passes the barrier that its first attempt never reached', async () => {
  const [a, b] = await times(2, () => tuned());
  const id = await create(a, { stock: 5 });
  await b.page(id);
  await blind(b);
  await sql(
    'SELECT write_products($1)',
    JSON.stringify([{ kind: 'purchase', id, fields: { quantity: 1 }, idempotencyKey: 'crashed' }]),
  );
  const replay = await a.send('POST', `/products/${id}/purchases`, { quantity: 1 }, { 'idempotency-key': 'crashed' });
  assert.deepEqual([replay.status, replay.headers['idempotent-replayed']], [201, 'true']);
  assert.equal((await b.page(id)).stock.available, 4);
});

test('a product that joins a brand during its rename gets the new name', async () => {
  const api = await tuned();
  const [renamer, mover] = [await servers.session(), await servers.session()];
  await renamer.query("BEGIN; UPDATE brands SET name = 'Renamed' WHERE id = 1");
  const moving = mover.query('UPDATE products SET brand_id = 1 WHERE id = 5');
  await until('the move to wait its turn', servers.blockedStatements);
  await api.page(5);
  await renamer.query('COMMIT');
  await moving;
  await until('the new name', async () => (await api.page(5)).brand.name === 'Renamed', 1000);
});

test('a rename from an outdated snapshot fails instead of missing a page', async () => {
  const renamer = await servers.session();
  await renamer.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
  await sql('UPDATE products SET brand_id = 1 WHERE id = 6');
  await assert.rejects(renamer.query("UPDATE brands SET name = 'Late' WHERE id = 1"), { code: '40001' });
});

test('products that list each other can be renamed together', async () => {
  const [a, b] = await times(2, () => tuned());
  await sql('INSERT INTO related_products VALUES (7, 9, 8), (8, 9, 7)');
  for (let round = 0; round < 30; round++)
    await Promise.all([a.edit(7, { name: `A${round}` }), b.edit(8, { name: `B${round}` })]);
  assert.deepEqual([(await b.page(7)).related.at(-1).name, (await a.page(8)).related.at(-1).name], ['B29', 'A29']);
});

test('with no lease a read waits for a poll, and does not fall through to the primary', async () => {
  const api = await tuned();
  await blind(api);
  await until('the lease to lapse', () => !api.service.parts.freshness.leased);
  const reply = await api.send('GET', '/products/9');
  assert.deepEqual([reply.status, await metric(api, 'page_reads_total')], [503, 0]);
});
