import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { Value } from 'typebox/value';
import { pageCompressor } from '../../services/api/src/http/gzip.ts';
import { Page } from '../../services/api/src/http/schemas.ts';
import { sourceOf } from '../../services/lab/src/api-client.ts';
import { until } from '../../services/lab/src/until.ts';
import { create, startServers, times } from '../support/servers.ts';

const servers = await startServers();
const [a, b] = await times(2, () => servers.api({}, 'file'));
const inject = (options) => a.service.app.inject(options);

test('two instances that start together migrate and seed once', async () => {
  assert.deepEqual(await servers.sql('SELECT count(*)::integer, max(id) FROM products'), [{ count: 200, max: 200 }]);
  assert.deepEqual(await servers.sql('SELECT version FROM shelflife_migrations GROUP BY 1 HAVING count(*) > 1'), []);
  assert.deepEqual(await servers.sql("SELECT FROM pg_trigger WHERE tgenabled = 'D'"), []);
  await assert.rejects(servers.sql('INSERT INTO stock VALUES (999999, 1)'), /foreign key/);
});

test('a page has every section, and popular products have more reviews', async () => {
  const page = await a.page(1);
  assert.deepEqual([...Value.Errors(Page, page)], []);
  assert.deepEqual(
    [page.breadcrumb.length, page.images.length, page.reviews.length, page.related.length],
    [3, 3, 5, 4],
  );
  assert.ok(page.rating.count > 10 * (await a.page(200)).rating.count);
});

test('a page misses once, then hits on every instance until it is edited', async () => {
  const read = async (api) => (await api.send('GET', '/products/2')).headers;
  const miss = await read(a);
  assert.equal(miss['cache-status'], 'shelflife; fwd=miss; detail=primary');
  assert.match(miss['server-timing'], /^primary;dur=[\d.]+, queries;desc=8$/);
  assert.equal((await read(a))['cache-status'], 'shelflife; hit; detail=redis');
  assert.equal((await read(b))['cache-status'], 'shelflife; hit; detail=redis');
  const key = await servers.redis[0].cli('KEYS', 'shelflife:*{page:*:2}');
  assert.ok(Math.abs(Number(await servers.redis[0].cli('TTL', key)) - 295) <= 5);
  await b.edit(2, { priceCents: 5 });
  assert.equal(await servers.redis[0].cli('EXISTS', key), '0');
});

test('create, edit, buy, review and delete', async () => {
  const created = await a.send('POST', '/products', { name: 'Lamp', priceCents: 100, stock: 3 });
  const { id } = created.json();
  assert.deepEqual([created.status, created.json().version, created.headers.location], [201, 1, `/products/${id}`]);
  assert.deepEqual(await b.edit(id, { name: 'Brass lamp', description: 'Warm', priceCents: 0, stock: 2 }), {
    id,
    version: 2,
  });
  assert.equal((await a.send('POST', `/products/${id}/purchases`, { quantity: 3 })).status, 409);
  assert.deepEqual(await a.call('POST', `/products/${id}/purchases`, { quantity: 2 }), { id, version: 3 });
  for (const rating of [5, 2])
    await a.call('POST', `/products/${id}/reviews`, { rating, author: 'Noor', body: `${rating}` });

  const page = await b.page(id);
  assert.deepEqual([page.version, page.name, page.description, page.priceCents], [5, 'Brass lamp', 'Warm', 0]);
  assert.deepEqual(
    [page.stock, page.rating],
    [
      { available: 0, sold: 2 },
      { count: 2, average: 3.5 },
    ],
  );
  assert.deepEqual(
    page.reviews.map(({ body }) => body),
    ['2', '5'],
  );

  assert.equal(
    (await a.send('DELETE', `/products/${id}`, undefined, { 'content-type': 'application/json' })).status,
    204,
  );
  for (const [method, path, body] of [
    ['GET', ''],
    ['DELETE', ''],
    ['PATCH', '', { stock: 1 }],
    ['POST', '/purchases', { quantity: 1 }],
  ]) {
    const reply = await b.send(method, `/products/${id}${path}`, body);
    assert.deepEqual([reply.status, reply.json().status], [404, 404]);
    assert.match(reply.headers['content-type'], /^application\/problem\+json/);
  }
});

test('a retried purchase is charged once, and its key is good for nothing else', async () => {
  const [id, other] = await times(2, () => create(a, { stock: 10 }));
  const buy = (api, product, quantity, key = 'k-1') =>
    api.send('POST', `/products/${product}/purchases`, { quantity }, { 'idempotency-key': key });
  const replies = await times(10, (n) => buy(n % 2 ? a : b, id, 2, n % 3 ? 'k-1' : '"k-1"'));
  assert.deepEqual(
    new Set(replies.map(({ status, text }) => `${status} ${text}`)),
    new Set([`201 {"id":${id},"version":2}`]),
  );
  assert.deepEqual([(await buy(a, id, 3)).status, (await buy(a, other, 2)).status], [422, 422]);
  assert.deepEqual([(await a.page(id)).stock.available, (await a.page(other)).stock.available], [8, 10]);
});

test('conditional reads follow RFC 9110', async () => {
  const { etag, 'content-length': length } = (await a.send('GET', '/products/3')).headers;
  for (const [headers, status] of [
    [{ 'if-none-match': etag }, 304],
    [{ 'if-none-match': `"a,b", W/${etag}` }, 304],
    [{ 'if-none-match': '*' }, 304],
    [{ 'if-none-match': '"*"' }, 200],
    [{ 'if-none-match': '"other"', 'if-modified-since': new Date().toUTCString() }, 200],
    [{ 'if-match': `"x", ${etag}` }, 200],
    [{ 'if-match': `W/${etag}` }, 412],
    [{ 'if-match': '"other"', 'if-none-match': etag }, 412],
  ]) {
    for (const method of ['GET', 'HEAD']) {
      const reply = await b.send(method, '/products/3', undefined, headers);
      assert.equal(reply.status, status, JSON.stringify(headers));
      if (status !== 412) assert.deepEqual([reply.headers.etag, reply.headers.vary], [etag, 'accept-encoding']);
      if (status === 200) assert.equal(reply.headers['content-length'], length);
      assert.equal(reply.text === '', method === 'HEAD' || status === 304);
    }
  }
  assert.equal((await a.send('GET', '/products/999999', undefined, { 'if-none-match': '*' })).status, 404);
});

test('of writers with the same If-Match, exactly one wins', async () => {
  const { etag } = (await a.send('HEAD', '/products/4')).headers;
  const edit = (api, headers) => api.send('PATCH', '/products/4', { priceCents: 7 }, headers);
  for (const headers of [
    { 'if-match': `W/${etag}` },
    { 'if-match': 'nonsense' },
    { 'if-none-match': '*' },
    { 'if-none-match': `W/${etag}` },
  ]) {
    assert.equal((await edit(a, headers)).status, 412);
  }
  const replies = await times(8, (n) => edit(n % 2 ? a : b, { 'if-match': `"x", ${etag}` }));
  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, ...Array(7).fill(412)]);
  const written = replies.find(({ status }) => status === 200).headers.etag;
  assert.equal((await b.send('GET', '/products/4', undefined, { 'if-match': written })).status, 200);
  assert.equal((await edit(b, { 'if-match': written })).status, 200);
  assert.equal((await a.send('DELETE', '/products/4', undefined, { 'if-match': etag })).status, 412);
  assert.equal((await edit(a, { 'if-match': '*' })).status, 200);
});

test('gzip has a tag of its own, which a write accepts, and follows the version', async () => {
  const read = (encoding) => inject({ url: '/products/5', headers: { 'accept-encoding': encoding } });
  for (const priceCents of [11, 12]) {
    const before = await read('gzip');
    await a.call('PATCH', '/products/5', { priceCents }, { 'if-match': before.headers.etag });
    const [plain, ...packed] = [await read('gzip;q=0'), await read('br, gzip'), await read('gzip')];
    assert.equal(plain.json().priceCents, priceCents);
    for (const reply of packed) {
      assert.deepEqual(gunzipSync(reply.rawPayload), plain.rawPayload);
      assert.notEqual(reply.headers.etag, plain.headers.etag);
    }
  }
});

test('stages switch live on every instance', async () => {
  servers.later(() => a.call('DELETE', '/switches'));
  for (const [stage, source] of [
    ['baseline', 'primary'],
    ['tuned', 'memory'],
    ['cached', 'redis'],
  ]) {
    await a.call('PATCH', '/switches', { stage });
    assert.equal((await b.call('GET', '/switches')).stage, stage);
    await b.page(6);
    assert.equal(sourceOf(await b.send('GET', '/products/6')), source);
  }
  await assert.rejects(a.call('PATCH', '/switches', { cacheNodes: 2 }), /at most 1/);
});

test('guard=off ends by itself', async () => {
  assert.ok((await a.call('PATCH', '/switches', { guard: 'off' })).unsafeSeconds > 290);
  await servers.sql('UPDATE switches SET unsafe_until = now()');
  assert.equal((await a.call('GET', '/switches')).switches.guard, 'on');
});

test('only this machine can change anything', async () => {
  const edit = async (headers) =>
    (await inject({ method: 'PATCH', url: '/products/7', payload: { stock: 1 }, headers })).statusCode;
  for (const headers of [
    { host: 'shop.example' },
    { host: '127.0.0.1.example' },
    { origin: 'https://shop.example' },
    { origin: 'null' },
  ]) {
    assert.equal(await edit(headers), 403);
  }
  for (const headers of [{ host: '[::1]:80' }, { host: 'LOCALHOST:1' }, { origin: 'http://127.0.0.1:8481' }])
    assert.equal(await edit(headers), 200);
  assert.equal(
    (await inject({ method: 'DELETE', url: '/switches', headers: { origin: 'https://shop.example' } })).statusCode,
    403,
  );
  assert.equal((await inject({ url: '/products/7', headers: { host: 'shop.example' } })).statusCode, 200);
  assert.deepEqual(await servers.sql("SELECT rolsuper FROM pg_roles WHERE rolname = 'shelflife'"), [
    { rolsuper: false },
  ]);
});

test('with ADMIN_TOKEN, every change needs it', async () => {
  const api = await servers.api({ ADMIN_TOKEN: 'open-sesame' });
  const edit = async (authorization) =>
    (await api.send('PATCH', '/products/7', { stock: 1 }, { authorization })).status;
  assert.deepEqual(
    [await edit(''), await edit('Bearer open-sesam'), await edit('bearer open-sesame')],
    [401, 401, 200],
  );
  assert.equal((await api.send('GET', '/products/7')).status, 200);
});

test('the number of metric series does not grow with ids, words or paths', async () => {
  const series = async () => (await a.send('GET', '/metrics')).text.match(/^shelflife_/gm).length;
  const before = await series();
  for (let n = 0; n < 700; n += 50) {
    await times(50, (k) =>
      Promise.all([`/products/${n + k}`, `/search?q=w${n + k}`, `/x${n + k}`].map((path) => a.send('GET', path))),
    );
  }
  assert.equal(await series(), before);
});

test('health and OpenAPI', async () => {
  for (const path of ['/healthz', '/readyz', '/docs']) assert.equal((await a.send('GET', path)).status, 200);
  const put = await a.send('PUT', '/products/1');
  assert.deepEqual([put.status, put.headers.allow], [405, 'GET, HEAD, DELETE, PATCH']);
  const { paths } = await a.call('GET', '/docs/json');
  assert.deepEqual(Object.keys(paths['/products/{id}']).sort(), ['delete', 'get', 'head', 'patch']);
});

test('a page is compressed once, and again when its bytes change', () => {
  const compress = pageCompressor();
  const page = { version: 1, hash: 'a', body: Buffer.from('old') };
  assert.equal(compress(1, page), compress(1, { ...page }));
  assert.equal(String(gunzipSync(compress(1, { ...page, hash: 'b', body: Buffer.from('new') }))), 'new');
});

test('every answer has its request’s id, and a slow request logs where its time went under that id', async () => {
  const api = await servers.apiProcess({ SLOW_REQUEST_MS: '100' });
  for (const path of ['/products/8', '/products/8', '/search?q=a', '/nothing'])
    assert.equal((await api.send('GET', path, undefined, { 'x-request-id': 'mine' })).headers['x-request-id'], 'mine');

  const blocker = await servers.session();
  await blocker.query('BEGIN; LOCK stock');
  const slow = [api.send('GET', '/products/9'), api.send('PATCH', '/products/10', { stock: 1 })];
  await until('both to wait', async () => (await servers.blockedStatements()) === 2);
  await blocker.query('SELECT pg_sleep(0.1); COMMIT');
  const ids = (await Promise.all(slow)).map(({ headers }) => headers['x-request-id']);
  const logged = (id) =>
    until('the line', () =>
      readFileSync(join(servers.site.home, 'logs/api.log'), 'utf8')
        .split('\n')
        .find((line) => line.includes(`"${id}"`)),
    ).then(JSON.parse);
  const [read, write] = await Promise.all(ids.map(logged));
  assert.deepEqual(
    [Object.keys(read.spentMs), Object.keys(write.spentMs)],
    [
      ['redis', 'primary'],
      ['lock', 'primary', 'barrier'],
    ],
  );
  assert.ok(read.spentMs.primary >= 100 && write.spentMs.primary >= 100);
});

test('60 kB of cookies are read, and more than the limit is refused with a problem', async () => {
  const read = (bytes) => a.send('GET', '/search?q=a', undefined, { cookie: `other=${'x'.repeat(bytes)}` });
  assert.equal((await read(60_000)).status, 200);
  const refused = await read(75_000);
  assert.deepEqual([refused.json().status, refused.headers['content-type']], [431, 'application/problem+json']);
});
