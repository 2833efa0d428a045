import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { until } from '../../services/lab/src/until.ts';
import { create, startServers } from '../support/servers.ts';

const servers = await startServers();
const api = await servers.api({ STAGE: 'tuned' }, 'file');
const inject = (options) => api.service.app.inject(options);
const SEEDED = { seed: 2027, numRuns: 400 };

const anyText = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string(),
  fc.constantFrom('\0', '\ud800', ',\n', '%s', "'; --", '\\', 'x'.repeat(20_001)),
);
const anyValue = fc.oneof(
  anyText,
  fc.integer({ min: -1, max: 6 }),
  fc.constantFrom(2e9, 2 ** 31, 1e21, 1.5),
  fc.jsonValue(),
);

test('bad input is refused with its cause, and changes nothing', async () => {
  const { version } = await api.page(1);
  for (const [body, cause] of [
    [{}, /at least one of name, priceCents/],
    [{ priceCents: null }, /priceCents must be integer/],
    [{ priceCents: '12' }, /priceCents must be integer/],
    [{ priceCents: 12.5 }, /priceCents must be integer/],
    [{ price: 12 }, /unknown field, "price"/],
    [{ stock: -1 }, /stock must be >= 0/],
    [{ name: '  ' }, /name must be .*not blank/],
    [{ name: 'a\0b' }, /NUL/],
    [{ name: 'a\ud800' }, /valid Unicode/],
    [{ description: '\udc00\ud800' }, /valid Unicode/],
    [{ name: 'x'.repeat(301) }, /300 characters/],
  ]) {
    await assert.rejects(api.edit(1, body), { statusCode: 400, message: cause });
  }
  const raw = async (payload, type = 'application/json') =>
    (await inject({ method: 'PATCH', url: '/products/1', payload, headers: { 'content-type': type } })).statusCode;
  assert.deepEqual(
    [
      await raw('{'),
      await raw(''),
      await raw('['.repeat(100_000)),
      await raw('stock=1', 'text/plain'),
      await raw(' '.repeat(300_000)),
    ],
    [400, 400, 400, 415, 413],
  );
  assert.equal((await api.page(1)).version, version);
  assert.equal(await raw('\ufeff{\r\n "stock": 1.0\r\n}\r\n', 'application/json; charset=UTF-8'), 200);
});

test('no request gives a 500 or leaves a lock', async () => {
  const body = (...names) =>
    fc.oneof(
      fc.record(Object.fromEntries(names.map((name) => [name, anyValue])), { requiredKeys: [] }),
      fc.jsonValue(),
    );
  const id = fc.oneof(
    { weight: 4, arbitrary: fc.integer({ min: 100, max: 200 }).map(String) },
    fc.constantFrom('0', '-1', '1e3', 'Infinity', '%', '%00', '2147483648', '9'.repeat(15), '9'.repeat(200)),
  );
  const header = fc.oneof(fc.string(), fc.constantFrom('*', '""', 'W/', 'F/F', 'stale-if-error=9'));
  const headers = fc.dictionary(
    fc.constantFrom(
      'if-match',
      'if-none-match',
      'idempotency-key',
      'shelflife-lsn',
      'cookie',
      'accept-encoding',
      'cache-control',
    ),
    header,
    { maxKeys: 2 },
  );
  const product = body('name', 'priceCents', 'description', 'stock');
  const search = fc.record(
    {
      q: anyText,
      limit: fc.constantFrom('0', '5', 'Infinity'),
      cursor: fc.constantFrom('1-0-0', '2-999999999-2139999999', '1-1-9999999999', 'x'),
    },
    { requiredKeys: ['q'] },
  );
  const route = (method, url, payload = fc.constant(undefined)) =>
    fc.record({ method: fc.constant(method), url, payload, headers });
  const page = (suffix = '') => id.map((text) => `/products/${text}${suffix}`);
  const request = fc.oneof(
    route('GET', page()),
    route('DELETE', page()),
    route('PATCH', page(), product),
    route('POST', fc.constant('/products'), product),
    route('POST', page('/purchases'), body('quantity')),
    route('POST', page('/reviews'), body('rating', 'author', 'body')),
    route(
      'GET',
      search.map((query) => `/search?${new URLSearchParams(query)}`),
    ),
  );

  const seen = new Set();
  await fc.assert(
    fc.property(request, async ({ payload, headers, ...rest }) => {
      const reply = await inject({
        ...rest,
        payload: JSON.stringify(payload),
        headers: { ...headers, 'content-type': 'application/json' },
      });
      seen.add(reply.statusCode);
      assert.ok(reply.statusCode < 500, reply.body);
      if (reply.statusCode >= 400) assert.equal(reply.json().status, reply.statusCode);
    }),
    { ...SEEDED, numRuns: 1500 },
  );
  for (const status of [200, 201, 204, 400, 404, 412]) assert.ok(seen.has(status), `never saw ${status}`);
  await until('locks to be released', async () => (await servers.redis[0].cli('KEYS', 'lock:*')) === '', 500);
});

test('any storable text comes back as it was sent, and can be searched for', async () => {
  const id = await create(api);
  const storable = fc
    .oneof(
      fc.string({ unit: 'binary' }),
      fc.string({ unit: 'grapheme' }),
      fc.string(),
      fc.constantFrom(',\n', '"}', '%s'),
    )
    .filter((text) => !text.includes('\0'));
  await fc.assert(
    fc.property(storable, async (text) => {
      await api.edit(id, { description: text });
      await api.call('POST', `/products/${id}/reviews`, { rating: 3, author: `a${text}`.slice(0, 1), body: text });
      const page = await api.page(id);
      assert.deepEqual([page.description, page.reviews[0].body], [text, text]);
      assert.equal((await api.send('GET', `/search?q=${encodeURIComponent(text)}`)).status, 200);
    }),
    { ...SEEDED, numRuns: 150 },
  );
});

test('the longest text allowed is stored, in any script', async () => {
  for (const letter of ['x', 'ü-', '漢', 'ﷺ', '😀']) {
    const fill = (length) => letter.repeat(length / [...letter].length);
    const id = await create(api, { name: fill(300), description: fill(20_000) });
    assert.equal((await api.page(id)).description, fill(20_000));
    assert.equal((await api.send('GET', `/search?q=${encodeURIComponent(fill(300))}`)).status, 200);
  }
});

test('every pattern in the API reference means the same to a client that sets no Unicode flag', async () => {
  const patterns = new Set<string>();
  JSON.parse((await api.send('GET', '/docs/json')).text, (key, value) => {
    if (key === 'pattern') patterns.add(value);
    return value;
  });
  assert.ok(patterns.size > 3);
  const sample = fc.oneof(anyText, fc.constantFrom('Cups', 'a😀', '\ud83d', '\ude00\ud83d'));
  for (const pattern of patterns) {
    const agree = (text) => new RegExp(pattern).test(text) === new RegExp(pattern, 'u').test(text);
    await fc.assert(fc.property(sample, agree), SEEDED);
  }
});

test('every body in the API reference has an example that is accepted, and that leaves product 1 its text', async () => {
  const { paths } = await api.call('GET', '/docs/json');
  const before = await api.page(1);
  await api.edit(1, { stock: 5 });
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { requestBody }] of Object.entries(operations)) {
      if (!requestBody) continue;
      const { example, examples, schema } = requestBody.content['application/json'];
      const body = example ?? Object.values(examples ?? {})[0]?.value ?? schema.examples?.[0];
      assert.ok(body, `${method} ${path}`);
      await api.call(method.toUpperCase(), path.replace('{id}', '1'), body);
    }
  }
  const after = await api.page(1);
  assert.deepEqual([after.name, after.description, after.priceCents], [before.name, before.description, 2499]);
});
