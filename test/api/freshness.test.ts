import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadInOneQuery } from '../../services/api/src/catalog/page.ts';
import { sourceOf } from '../../services/lab/src/api-client.ts';
import { until } from '../../services/lab/src/until.ts';
import { create, metric, startServers, times } from '../support/servers.ts';

const servers = await startServers();
const { env, sql } = servers;
const outwaited = (api) => metric(api, 'barrier_seconds_count{outcome="outwaited"');

for (const STAGE of ['cached', 'tuned']) {
  const pair = (forA = {}, forB = {}) =>
    Promise.all([servers.api({ STAGE, ...forA }), servers.api({ STAGE, ...forB })]);

  test(`${STAGE}: an edit through A shows through B at once, 200 times`, async () => {
    const [a, b] = await pair();
    const etags = new Set([(await b.send('GET', '/products/1')).headers.etag]);
    for (let priceCents = 1; priceCents <= 200; priceCents++) {
      await a.edit(1, { priceCents });
      const reply = await b.send('GET', '/products/1');
      assert.equal(reply.json().priceCents, priceCents);
      etags.add(reply.headers.etag);
    }
    assert.equal(etags.size, 201);
  });

  test(`${STAGE}: a late fill is old only for the read that began before the edit`, async () => {
    const database = await servers.proxy(env.DATABASE_URL);
    const [a, b] = await pair({ DATABASE_URL: database.url, REPLICA_URL: '' });
    const id = await create(b);
    const held = database.holdReplyTo('page_product');
    const first = a.page(id);
    await held.reached;
    await b.edit(id, { priceCents: 200 });
    assert.equal((await a.page(id)).priceCents, 200);
    held.open();
    assert.equal((await first).priceCents, 100);
    for (const api of [a, b]) assert.equal((await api.page(id)).priceCents, 200);
  });

  test(`${STAGE}: an instance that misses the announcement is fresh, and subscribes again`, async () => {
    const redis = await servers.proxy(env.REDIS_URL);
    const [a, b] = await pair({}, { REDIS_URL: redis.url });
    for (const [priceCents, how] of [
      [1, 'half-open'],
      [2, 'cut'],
    ]) {
      await b.page(2);
      assert.equal(redis.breakConnections(':news:all', how) > 0, true);
      await a.edit(2, { priceCents });
      assert.equal((await b.page(2)).priceCents, priceCents);
      await until(
        'a confirmed write',
        async () => (await outwaited(a)) === (await a.edit(2, { stock: 1 }).then(() => outwaited(a))),
      );
    }
    assert.ok((await outwaited(a)) > 0);
  });

  test(`${STAGE}: a paused replica gives neither an old page, an old "not found" nor a deleted page`, async () => {
    const [a, b] = await pair();
    const [edited, deleted] = [await create(a), await create(a)];
    await servers.pauseReplica();
    assert.equal((await b.send('GET', `/products/${deleted + 1}`)).status, 404);
    assert.equal(await create(a), deleted + 1);
    await a.edit(edited, { priceCents: 7 });
    await a.call('DELETE', `/products/${deleted}`);
    await servers.redis[0].cli('FLUSHALL');
    assert.equal((await b.page(edited)).priceCents, 7);
    assert.equal((await b.send('GET', `/products/${deleted}`)).status, 404);
    assert.equal((await b.send('GET', `/products/${deleted + 1}`)).status, 200);
  });
}

test('whatever a page shows counts, when it is changed straight in SQL', async () => {
  const api = await servers.api({ STAGE: 'tuned' });
  const { brand, breadcrumb, related } = await api.page(30);
  const changed = new Set();
  for (const [change, shows, raises = 1] of [
    ['UPDATE products SET price_cents = 42 WHERE id = 30', (page) => page.priceCents === 42],
    [`UPDATE brands SET name = 'B' WHERE id = ${brand.id}`, (page) => page.brand.name === 'B', 0],
    [`UPDATE categories SET name = 'C' WHERE id = ${breadcrumb[1].id}`, (page) => page.breadcrumb[1].name === 'C', 0],
    [`UPDATE products SET name = 'R' WHERE id = ${related[0].id}`, (page) => page.related[0].name === 'R', 0],
    [`DELETE FROM products WHERE id = ${related[1].id}`, (page) => page.related.length === 3],
    ["UPDATE variants SET product_id = 31 WHERE sku LIKE 'SL-30-%'", (page) => page.variants.length === 0],
    ['UPDATE stock SET available = 1 WHERE product_id = 30', (page) => page.stock.available === 1],
    ['UPDATE reviews SET rating = 1 WHERE product_id = 30', (page) => page.rating.average === 1],
    ['UPDATE review_counts SET count = 777 WHERE product_id = 30', (page) => page.rating.count === 777],
    ['DELETE FROM related_products WHERE product_id = 30', (page) => page.related.length === 0],
    ['TRUNCATE images', (page) => page.images.length === 0],
    ['TRUNCATE reviews', (page) => page.rating.count === 0 && page.reviews.length === 0],
  ]) {
    const before = await api.page(30);
    changed.add(/(?:UPDATE|FROM|TRUNCATE) (\w+)/.exec(change)[1]);
    assert.equal(shows(before), false, change);
    await sql(change);
    await until(change, async () => shows(await api.page(30)), 1000);
    assert.equal((await api.page(30)).version, before.version + raises, change);
  }

  const reader = await servers.session();
  await reader.query('BEGIN');
  await loadInOneQuery({ one: async (query) => (await reader.query(query)).rows[0] }, 30, () => {});
  const { rows } = await reader.query(
    "SELECT relname FROM pg_locks JOIN pg_class c ON c.oid = relation WHERE pid = pg_backend_pid() AND relkind = 'r' AND relnamespace = 'public'::regnamespace",
  );
  assert.deepEqual(changed, new Set(rows.map(({ relname }) => relname)), 'every table that a page reads');
});

test('a transaction that commits after a later one is not skipped', async () => {
  const api = await servers.api();
  await times(2, (n) => api.page(40 + n));
  const slow = await servers.session();
  await slow.query('BEGIN; UPDATE products SET price_cents = 1 WHERE id = 40');
  await sql('UPDATE products SET price_cents = 1 WHERE id = 41');
  await until('the later one', async () => (await api.page(41)).priceCents === 1);
  await slow.query('COMMIT');
  await until('the earlier one', async () => (await api.page(40)).priceCents === 1, 1000);
});

test('with the primary away, only stale-if-error gets the cached page, and it is marked', async () => {
  const database = await servers.proxy(env.DATABASE_URL);
  const api = await servers.api({ DATABASE_URL: database.url });
  const { text } = await api.send('GET', '/products/50');
  database.cut();
  await until('the lease to lapse', async () => (await api.send('GET', '/readyz')).status === 503);
  const read = (id, seconds) =>
    api.send('GET', `/products/${id}`, undefined, { 'cache-control': `max-age=0, stale-if-error=${seconds}` });
  const [plain, tolerant, uncached] = await Promise.all([api.send('GET', '/products/50'), read(50, 60), read(51, 60)]);
  assert.deepEqual([plain.status, plain.headers['retry-after'], uncached.status], [503, '1', 503]);
  assert.deepEqual(
    [tolerant.text, sourceOf(tolerant), tolerant.headers['cache-control']],
    [text, 'unverified', 'no-store'],
  );
  await until('a second without a lease', () => api.service.parts.cache.status().unsureForMs > 1000);
  assert.equal((await read(50, 1)).status, 503);
  database.restore();
  await until('service to return', async () => sourceOf(await read(50, 60)) === 'redis');
});

test('8 queries see one state, even when a write lands between them', async () => {
  const api = await servers.api({ STAGE: 'baseline' });
  const id = await create(api, { priceCents: 1, stock: 1 });
  const [{ definition }] = await sql("SELECT pg_get_functiondef('page_images'::regproc) AS definition");
  servers.later(() => sql(definition));
  await sql(definition.replace('image))::text', 'image))::text || pg_advisory_xact_lock_shared(8)::text'));
  const writer = await servers.session();
  await writer.query('BEGIN; SELECT pg_advisory_xact_lock(8)');
  const reading = api.page(id);
  await until('the read to reach its fourth query', servers.blockedStatements);
  await writer.query(
    `UPDATE products SET price_cents = 2 WHERE id = ${id}; UPDATE stock SET available = 2 WHERE product_id = ${id}; COMMIT`,
  );
  const page = await reading;
  assert.deepEqual([page.version, page.priceCents, page.stock.available], [1, 1, 1]);
});

for (const [n, STAGE] of ['cached', 'tuned'].entries()) {
  test(`${STAGE}: a page that is read during a rewrite has the table's real rows`, async () => {
    const api = await servers.api({ STAGE, REPLICA_URL: '' });
    const migration = await servers.session();
    await migration.query(`BEGIN; ALTER TABLE variants ADD x${n} float DEFAULT random()`);
    const reading = api.page(60 + n);
    await until('the read to wait', servers.blockedStatements);
    await migration.query('COMMIT');
    assert.ok((await reading).variants.length >= 2);
  });
}

test('a column that is retyped shows its new values, in pages and in search', async () => {
  const apis = [await servers.api({ REPLICA_URL: '' }), await servers.api({ STAGE: 'tuned' })];
  const id = await create(apis[0], { name: 'Retyped' });
  const prices = (api) =>
    Promise.all([api.page(id), api.call('GET', '/search?q=retyped').then(({ items }) => items[0])]).then((found) =>
      found.map(({ priceCents }) => priceCents).join(),
    );
  for (const api of apis) assert.equal(await prices(api), '100,100');
  await sql('ALTER TABLE products ALTER price_cents TYPE bigint USING price_cents * 2');
  for (const api of apis) await until('the new price', async () => (await prices(api)) === '200,200', 1000);
  await apis[0].edit(id, { priceCents: 3 });
  assert.equal(await prices(apis[1]), '3,3');
});

test('an edit in the replica role shows, raises the version, and ends the old ETag', async () => {
  const api = await servers.api();
  const { headers, json } = await api.send('GET', '/products/62');
  await (await servers.session()).query(
    'SET session_replication_role = replica; UPDATE stock SET available = 1 WHERE product_id = 62',
  );
  const read = () => api.send('GET', '/products/62', undefined, { 'if-none-match': headers.etag });
  await until('the new page', async () => (await read()).status === 200, 1000);
  assert.equal((await read()).json().version, json().version + 1);
});

test('a renamed brand changes the ETag and not the version, so an edit that was prepared before still goes through', async () => {
  const api = await servers.api();
  const { headers, json } = await api.send('GET', '/products/63');
  await sql("UPDATE brands SET name = 'Rebranded' WHERE id = $1", json().brand.id);
  const read = () => api.send('GET', '/products/63', undefined, { 'if-none-match': headers.etag });
  await until('the new page', async () => (await read()).status === 200, 1000);
  assert.equal((await api.send('PATCH', '/products/63', { stock: 1 }, { 'if-match': headers.etag })).status, 200);
});

test('a product that is put back under its id goes on from its last version', async () => {
  const api = await servers.api();
  const id = await create(api);
  await api.edit(id, { priceCents: 2 });
  await api.call('DELETE', `/products/${id}`);
  await sql("INSERT INTO products (id, name, price_cents) VALUES ($1, 'Back', 1)", id);
  assert.equal((await api.page(id)).version, 4);
});
