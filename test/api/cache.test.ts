import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LruMemory } from '../../services/api/src/cache/memory.ts';
import { modulo, ring } from '../../services/api/src/cache/placement.ts';
import { committer } from '../../services/api/src/catalog/commit.ts';
import { loadInEightQueries } from '../../services/api/src/catalog/page.ts';
import { sourceOf } from '../../services/lab/src/api-client.ts';
import { until } from '../../services/lab/src/until.ts';
import { create, metric, startServers, times } from '../support/servers.ts';

const servers = await startServers({ redisNodes: 4 });
const sourceFor = async (api, id) => sourceOf(await api.send('GET', `/products/${id}`));

for (const STAGE of ['cached', 'tuned']) {
  test(`${STAGE}: 500 readers on two instances cause one load: cold, just edited, just expired`, async () => {
    const apis = await times(2, () => servers.api({ STAGE }));
    const id = await create(apis[0]);
    const loads = async () =>
      (await times(500, (n) => sourceFor(apis[n % 2], id))).filter((source) => /primary|replica/.test(source)).length;
    assert.equal(await loads(), 1);
    await apis[0].edit(id, { name: 'Edited' });
    assert.equal(await loads(), 1);
    const now = Date.now;
    Date.now = () => now() + 300_000;
    servers.later(() => (Date.now = now));
    assert.equal(await loads(), 1);
  });
}

test('a read that waited for a load is not called a hit', async () => {
  const database = await servers.proxy(servers.env.DATABASE_URL);
  const { catalog } = (await servers.api({ DATABASE_URL: database.url })).service.parts;
  const other = (await servers.api()).service.parts.catalog;
  const held = database.holdReplyTo('page_product');
  const reads = [catalog.read(1), catalog.read(1)];
  await held.reached;
  reads.push(other.read(1));
  await other.read(2);
  held.open();
  assert.deepEqual(
    (await Promise.all(reads)).map(({ source }) => source),
    ['primary', 'shared', 'shared'],
  );
});

test('a refreshed page is a hit on both instances, and byte for byte what a load gives', async () => {
  const [a, b] = await times(2, () => servers.api({ STAGE: 'tuned' }));
  assert.equal(await sourceFor(a, 3), 'replica');
  for (const [n, [method, path, body]] of [
    ['PATCH', '', { priceCents: 1 }],
    ['PATCH', '', { description: 'قهوة,\n☕', stock: 4 }],
    ['POST', '/purchases', { quantity: 1 }],
    ['POST', '/reviews', { rating: 1, author: 'Jürgen', body: '"}' }],
  ].entries()) {
    const [writer, reader] = n % 2 ? [a, b] : [b, a];
    await writer.call(method, `/products/3${path}`, body);
    const loaded = (await loadInEightQueries(servers.primary, 3)).body.toString();
    const replies = [await writer.send('GET', '/products/3'), await reader.send('GET', '/products/3')];
    assert.deepEqual(
      replies.map((reply) => [sourceOf(reply), reply.text]),
      [
        ['memory', loaded],
        ['redis', loaded],
      ],
    );
  }
});

test('a copy that is two versions old is not patched', async () => {
  const api = await servers.api({ STAGE: 'tuned' });
  await api.page(4);
  await servers.sql('UPDATE stock SET available = 7 WHERE product_id = 4');
  await api.edit(4, { priceCents: 7 });
  const page = await api.page(4);
  assert.deepEqual([page.priceCents, page.stock.available], [7, 7]);
});

test('the TTL counts from the load, through Redis, memory and a refresh', async (t) => {
  const [a, b] = await times(2, () => servers.api({ STAGE: 'tuned' }));
  await a.page(5);
  const loadedAt = Date.now();
  const clock = t.mock.method(Date, 'now', () => loadedAt + 290_000);
  await b.edit(5, { priceCents: 1 });
  assert.equal(await sourceFor(b, 5), 'memory');
  clock.mock.mockImplementation(() => loadedAt + 300_001);
  assert.match(await sourceFor(b, 5), /replica|primary/);
});

test('memory is bounded in bytes', () => {
  const memory = new LruMemory(100_000, 1000);
  const copy = (bytes) => ({ epoch: 'e', version: 1, loadedAt: Date.now(), body: Buffer.alloc(bytes) });
  for (let id = 1; id <= 100; id++) memory.put(id, copy(id * 100));
  memory.put(101, copy(200_000));
  assert.ok(memory.bytes <= 100_000 && memory.bytes > 85_000);
  assert.equal(memory.ids.at(-1), 100);
});

test('writes that arrive together share a commit, each with its own version', async () => {
  let commits = 0;
  const commit = committer(servers.primary, false, () => commits++);
  const edit = (id, priceCents) => commit({ kind: 'edit', id, fields: { priceCents } });
  const results = await Promise.all([edit(11, 1), edit(10, 1), edit(11, 2), edit(999_999, 1)]);
  assert.deepEqual(results.map(({ outcome, changes }) => `${outcome} ${changes.pages}`).sort(), [
    'done 10,2',
    'done 11,2',
    'done 11,3',
    'not-found ',
  ]);
  assert.equal(commits, 2);
});

test('a write that is blocked does not hold up those that came with it', async () => {
  const commit = committer(servers.primary, false);
  const blocker = await servers.session();
  await blocker.query('BEGIN; SELECT FROM products WHERE id = 13 FOR UPDATE');
  const [free, blocked] = [12, 13].map((id) => commit({ kind: 'purchase', id, fields: { quantity: 1 } }));
  assert.equal((await free).version, 2);
  await blocker.query('COMMIT');
  assert.equal((await blocked).version, 2);
  assert.deepEqual(await servers.sql('SELECT product_id FROM purchases WHERE product_id IN (12, 13) ORDER BY 1'), [
    { product_id: 12 },
    { product_id: 13 },
  ]);
});

test('the ring is even, and a fourth node takes a quarter, from the others only', () => {
  const nodes = (count) => new Map(Array.from({ length: count }, (_, n) => [`node${n}`, n]));
  const keys = Array.from({ length: 30_000 }, (_, n) => String(n + 1));
  for (let count = 2; count <= 8; count++) {
    const held = Array(count).fill(0);
    for (const node of keys.map(ring(nodes(count)))) held[node]++;
    assert.ok(Math.max(...held) <= (1.1 * keys.length) / count, `${count} nodes: ${held}`);
  }
  const moved = (place) => {
    const [before, after] = [place(nodes(3)), place(nodes(4))];
    return keys.filter((key) => before(key) !== after(key)).map(after);
  };
  assert.deepEqual(new Set(moved(ring)), new Set([3]));
  assert.ok(Math.abs(moved(ring).length / keys.length - 0.25) < 0.03);
  assert.ok(moved(modulo).length / keys.length > 0.7);
});

test('a dead node costs only its share, and returns with old data that is not served', async () => {
  const cut = await servers.proxy(servers.redis[2].url);
  const settings = { CACHE_NODES: '3', REDIS_URL: [servers.redis[0].url, servers.redis[1].url, cut.url].join() };
  const first = await servers.api(settings);
  const ids = Array.from({ length: 90 }, (_, n) => 100 + n);
  const missed = async (api) =>
    (await Promise.all(ids.map(async (id) => ((await sourceFor(api, id)) === 'redis' ? [] : [id])))).flat();
  await missed(first);
  assert.deepEqual(await missed(first), []);

  cut.cut();
  const lost = await missed(first);
  assert.equal(lost.length, Number(await servers.redis[2].cli('DBSIZE')));
  assert.ok(lost.length > 15 && lost.length < 45);
  for (const id of lost) await first.edit(id, { priceCents: 1 });
  assert.equal(
    await metric(first, 'lock_wait_seconds_count{outcome="taken"'),
    lost.length,
    'locks do not follow the ring',
  );
  await first.close();

  cut.restore();
  const second = await servers.api(settings);
  await until('the node', async () => (await metric(second, 'redis_connected')) === 3);
  for (const id of lost) assert.equal((await second.page(id)).priceCents, 1);
});
