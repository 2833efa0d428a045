import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { describe } from '../../services/lab/src/traffic/describe.ts';
import { Spool } from '../../services/lab/src/traffic/log/spool.ts';
import { sizes, ttls } from '../../services/lab/src/traffic/options.ts';
import { commonLine, predicted } from '../support/logs.ts';

const sizeOf = (url) => 10 * url.length;

/** The rules as the manual gives them, on an array of copies with the least recently used first. */
function slowReplay(requests, { ttl, entries = Infinity, bytes = Infinity, refresh }) {
  const pathOf = (url) => url.split('?')[0].replace(/\/$/, '');
  let copies = [];
  const held = () => copies.reduce((sum, { url }) => sum + sizeOf(url), 0);
  const outcome = { hits: 0, peakEntries: 0, peakBytes: 0 };

  for (const { at, method, url } of requests.toSorted((a, b) => a.at - b.at)) {
    copies = copies.filter(({ loadedAt }) => at - loadedAt < ttl);
    const copy = copies.find((each) => each.url === url);
    if (method !== 'GET') {
      if (!refresh) copies = copies.filter((each) => !`${pathOf(url)}/`.startsWith(`${pathOf(each.url)}/`));
    } else if (copy) {
      outcome.hits++;
      copies = [...copies.filter((each) => each !== copy), copy];
    } else if (sizeOf(url) <= bytes) {
      copies.push({ url, loadedAt: at });
      while (copies.length > entries || held() > bytes) copies.shift();
      outcome.peakEntries = Math.max(outcome.peakEntries, copies.length);
      outcome.peakBytes = Math.max(outcome.peakBytes, held());
    }
  }
  return outcome;
}

test('every figure is that of a slow, plain replay, whatever the order of the lines', async () => {
  const request = fc.record({
    at: fc.nat(60),
    method: fc.constantFrom('GET', 'GET', 'GET', 'GET', 'PUT'),
    url: fc.constantFrom('/', '/a', '/a/', '/a?p=2', '/a/1', '/a/1?x=/y', '/a/1/r', '/a/10', '/ab', '/b/2'),
  });
  const log = fc.array(request, { size: 'large' }).filter((all) => all.some(({ method }) => method === 'GET'));
  const limit = (most) => fc.integer({ min: 1, max: most });

  const property = fc.property(log, limit(70), limit(8), limit(300), async (requests, ttl, entries, bytes) => {
    const lines = requests.map((each) => commonLine({ ...each, bytes: sizeOf(each.url) }));
    const { results, reads, best } = await predicted([lines], { ttl: `${ttl}`, size: `${entries} ${bytes}b none` });
    for (const [n, room] of [{ entries }, { bytes }, {}].entries()) {
      const { hitRate, hitRateWithRefresh, readsSaved, peakEntries, peakBytes } = results[n];
      assert.deepEqual({ hits: readsSaved, peakEntries, peakBytes }, slowReplay(requests, { ttl, ...room }));
      assert.equal(hitRate, readsSaved / reads);
      assert.equal(hitRateWithRefresh, slowReplay(requests, { ttl, ...room, refresh: true }).hits / reads);
      assert.ok(hitRate <= best.hitRate && hitRateWithRefresh <= best.hitRateWithRefresh);
    }
    assert.equal(best.hitRate, slowReplay(requests, { ttl: Infinity }).hits / reads);
  });
  await fc.assert(property, { seed: 14, numRuns: 150 });
});

test('the sort on disk is stable, across runs and blocks', async () => {
  const times = await fc.sample(fc.nat(500), { seed: 14, numRuns: 20_000 });
  for (const runEvents of [70, 9000, 20_000]) {
    const spool = new Spool(runEvents);
    for (const [event, time] of times.entries()) spool.add(time, event);
    spool.endFile();
    spool.sort();
    const sorted = Array.from(spool.blocks(), (block) => [...block]).flat();
    spool.close();
    assert.deepEqual(
      sorted,
      [...times.entries()].sort((a, b) => a[1] - b[1]).flatMap(([event, time]) => [time, event]),
    );
  }
});

test('a read at exactly the TTL misses, also with fractions of a second', async () => {
  const lines = ['0.1', '30.099999', '30.1'].map((at) => `{"ts":${1716723700 + Number(at)},"url":"/a","status":200}`);
  assert.equal((await predicted([lines], { ttl: '30' })).results[0].readsSaved, 1);
});

test('only successful requests count, and a 304 or a HEAD does not give the size', async () => {
  const requests = [
    { url: '/a', bytes: 500 },
    { url: '/a', method: 'PUT', status: 409 },
    { url: '/a', method: 'OPTIONS' },
    { url: '/a', status: 404 },
    { url: '/a', status: 304, bytes: 9000 },
    { url: '/b', method: 'HEAD', bytes: 0 },
    { url: '/a', method: 'POST', status: 303 },
    { url: 'https://shop.example/a', bytes: 300 },
  ];
  const { reads, writes, keys, ignored, skipped, results } = await predicted([requests.map(commonLine)], { ttl: '60' });
  assert.deepEqual([reads, writes, keys, ignored, skipped], [4, 1, 2, 3, 0]);
  assert.deepEqual([results[0].hitRate, results[0].hitRateWithRefresh, results[0].peakBytes], [0.25, 0.5, 1000]);
});

test('--key picks requests, and its group names the object that is read and written', async () => {
  const lines = [
    'GET /p/1',
    'GET /p/1?ref=x',
    'GET /p/2',
    'GET /about',
    'POST /admin/p/1/price',
    'GET /p/1',
    'GET /p/2',
  ];
  const figures = async (key) => {
    const { reads, writes, keys, results, routes } = await predicted([lines], { key, size: 'none' });
    return [reads, writes, keys, results[0].readsSaved, routes[0].pattern];
  };
  assert.deepEqual(await figures(/\/p\/(\d+)/), [5, 1, 2, 2, '/p/:id']);
  assert.deepEqual(await figures(/^\/p\//), [5, 0, 3, 2, '/p/:id']);
});

test('a write to the deepest path allowed reaches the top', async () => {
  const { results } = await predicted([['GET /', `POST ${'/'.repeat(8192)}`, 'GET /']], { size: 'none' });
  assert.deepEqual([results[0].hitRate, results[0].hitRateWithRefresh], [0, 0.5]);
});

test('the sweep recommends the least that comes close, and gives the ceiling, routes and cold start', async () => {
  // Every 20 s for 10 minutes: each of 25 products, and 5 articles that are never read again.
  const lines = Array.from({ length: 900 }, (_, n) =>
    commonLine({ at: 20 * Math.floor(n / 30), url: n % 30 < 25 ? `/products/${n % 30}` : `/blog/post-${n}` }),
  );
  const prediction = await predicted([lines]);
  const { results, recommended, best, routes, coldStart } = prediction;
  assert.deepEqual([...new Set(results.map(({ ttlSeconds }) => ttlSeconds))], [10, 60, 300, 3600]);
  assert.deepEqual([...new Set(results.map(({ cacheSize }) => cacheSize))], [10, 30, 100, 300, null]);
  assert.deepEqual([recommended.ttlSeconds, recommended.cacheSize, recommended.readsSaved], [3600, 30, 725]);
  assert.equal(best.hitRate, 1 - 175 / 900);
  assert.deepEqual(routes, [
    { pattern: '/products/:id', keys: 25, reads: 750, readsSaved: 725 },
    { pattern: '/blog/:name', keys: 150, reads: 150, readsSaved: 0 },
  ]);
  // The first eviction comes in the second round, after 25 hits.
  assert.deepEqual([coldStart.reads, coldStart.extraMisses, coldStart.warmedUp], [55, 21, true]);

  const { conclusion, charts } = describe(prediction);
  assert.match(conclusion, /^Recommended: a 1 h TTL and room for 30 entries\. It hits 80\.56% .* 2\.9 KB/);
  assert.deepEqual(charts[0].curves[3].points[1], [30, 725 / 900]);
});

test('with no times, TTLs apply only once a rate is given', async () => {
  const lines = ['a', 'b', 'a', 'b', 'a'];
  const pair = async (options) => {
    const [{ ttlSeconds, readsSaved, peakBytes }] = (await predicted([lines], { ttl: '3', size: '5', ...options }))
      .results;
    return [ttlSeconds, readsSaved, peakBytes];
  };
  assert.deepEqual(await pair({}), [null, 3, null]);
  assert.deepEqual(await pair({ rate: 1 }), [3, 2, null]);
  await assert.rejects(predicted([lines], { size: '1mb' }), /no response sizes/);
});

test('TTLs and sizes are read as people type them', () => {
  assert.deepEqual(ttls('30, 5 m;1h none'), [30, 300, 3600, Infinity]);
  assert.deepEqual(
    sizes('300,1200, 10,000 2k,64 MB,1.5GiB,unlimited').map(({ limit, unit }) => `${limit} ${unit[0]}`),
    ['300 e', '1200 e', '10000 e', '2000 e', '67108864 b', '1610612736 b', 'Infinity e'],
  );
  for (const wrong of ['', '0', '-5', 'mb', '0kb', 'big', '1.5']) assert.throws(() => sizes(wrong), /^InvalidArg|Give/);
});
