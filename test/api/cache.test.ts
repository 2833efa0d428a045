import assert from 'node:assert/strict';
import { test } from 'node:test';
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
  const other = (await servers.api()).service.parts.catalog.pages;
  const held = database.holdReplyTo('page_product');
  const reads = [catalog.pages.read(1), catalog.pages.read(1)];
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
    const loaded = (await loadInEightQueries(servers.primary, 3, () => {})).body.toString();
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

test('a refresh never covers up a change that it did not make', async () => {
  const api = await servers.api({ STAGE: 'tuned' });
  const { brand } = await api.page(20);
  await servers.sql("UPDATE brands SET name = 'Meanwhile' WHERE id = $1", brand.id);
  await api.edit(20, { priceCents: 7 });
  const page = await api.page(20);
  assert.deepEqual([page.priceCents, page.brand.name], [7, 'Meanwhile']);
});

test('a new price leaves the pages that list the product in the cache, and a new name does not', async () => {
  const api = await servers.api();
  const [{ id }] = (await api.page(21)).related;
  await api.edit(id, { priceCents: 7 });
  assert.equal(await sourceFor(api, 21), 'redis');
  await api.edit(id, { name: 'Renamed' });
  assert.equal((await api.page(21)).related[0].name, 'Renamed');
});

test('a deploy that changes the page serves neither the old shape nor a 304 for it', async () => {
  const before = await (await servers.api()).send('GET', '/products/22');
  const [{ definition }] = await servers.sql("SELECT pg_get_functiondef('page_stock'::regproc) AS definition");
  servers.later(() => servers.sql(definition));
  await servers.sql(definition.replace('"stock":{', '"stock":{"unit":"piece",'));
  const after = await (await servers.api()).send('GET', '/products/22', undefined, {
    'if-none-match': before.headers.etag,
  });
  assert.deepEqual([after.status, after.json().stock.unit], [200, 'piece']);
});

test('in tuned, a search is cached, and shows each write at once on every instance', async () => {
  const [a, b] = await times(2, () => servers.api({ STAGE: 'tuned' }));
  const search = async () => {
    const reply = await b.send('GET', '/search?q=numbat');
    return [
      reply.headers['server-timing'].split(';')[0],
      ...reply.json().items.map((item) => `${item.name} ${item.priceCents}`),
    ];
  };
  await search();
  await servers.pauseReplica();
  const id = await create(a, { name: 'Numbat mug', stock: 1 });
  assert.deepEqual(await search(), ['primary', 'Numbat mug 100']);
  await a.edit(id, { priceCents: 5 });
  assert.deepEqual((await search()).slice(1), ['Numbat mug 5']);
  await a.call('POST', `/products/${id}/purchases`, { quantity: 1 });
  assert.deepEqual(await search(), ['memory', 'Numbat mug 5']);
  await a.edit(id, { name: 'Plain mug' });
  assert.deepEqual((await search()).slice(1), []);
});
