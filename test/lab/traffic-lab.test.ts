// A log through the command line, the console's route and k6, on one stack.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { before, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { zipf } from '../../loadtest/lib/model.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { seededRandom } from '../../services/lab/src/random.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';
import { commonLine, saved } from '../support/logs.ts';

const random = seededRandom(14);
/** Bursts of three requests for one product, so that order matters, and a list that every write drops. */
const LINES = Array.from({ length: 130 }, (_, at) => {
  const url = at % 10 === 0 ? '/items?page=1' : `/items/${zipf(60, random)}`;
  return ['GET', at % 10 > 7 ? 'PUT' : 'GET', 'GET'].map((method) => commonLine({ at, method, url }));
}).flat();
const log = saved(LINES);

const cli = await freshCli();
let route = '';
before(async () => {
  route = `${(await cli.up()).console}/api/traffic`;
});

const upload = (query, body, signal = undefined) =>
  fetch(`${route}?${new URLSearchParams(query)}`, { method: 'POST', body, signal });

test('a file, gzip on stdin and an upload give one result', async () => {
  const { ok, exitCode, ...fromFile } = await cli.json(
    'predict',
    '--log',
    log,
    '--ttl',
    '30,1m',
    '--cache-size',
    '5,1kb',
  );
  assert.deepEqual([ok, exitCode, fromFile.reads, fromFile.writes, fromFile.results.length], [true, 0, 364, 26, 4]);

  const input = gzipSync(readFileSync(log));
  const flags = ['predict', '--json', '--log', '-', '--ttl', '30,1m', '--cache-size', '5,1kb'];
  const piped = await execa(process.execPath, [inPackage('bin/shelflife.js'), ...flags], { input });
  assert.deepEqual(JSON.parse(piped.stdout), { ok, ...fromFile });

  const report = await (await upload({ ttl: '30,1m', cacheSize: '5,1kb', key: '' }, input)).json();
  assert.deepEqual(report.data, fromFile);
  assert.equal(report.charts.length, 2);
});

test('the model says what it assumes, and takes no option that it would ignore', async () => {
  assert.match((await cli.run(['predict', '--ttl', '5m'])).stdout, /independent[\s\S]*--log/);
  assert.match((await cli.json('predict', '--key', 'a')).error, /need --log/);
  assert.match((await cli.run(['predict', '--log', log, '--skew', '1'])).stderr, /cannot be used with/);
  assert.match((await cli.json('predict', '--log', `${log}.1`)).error, /no such file/);
});

test('an upload that cannot be used gets its cause', async () => {
  for (const [query, body, cause] of [
    [{}, '', /it is empty/],
    [{ key: '(' }, 'a', /Invalid regular expression/],
    [{ ttl: '--log=other.log' }, 'a', /--ttl "--log=other.log" is invalid/],
    [{ log }, 'a', /log/],
  ]) {
    const response = await upload(query, body);
    assert.ok([400, 422].includes(response.status));
    assert.match((await response.json()).detail, cause);
  }
  const tooLarge = request(route, { method: 'POST', headers: { 'content-length': 3e9 } });
  const status = await new Promise((resolve) => tooLarge.on('response', (r) => resolve(r.statusCode)).flushHeaders());
  tooLarge.destroy();
  assert.equal(status, 413);
});

test('a pattern that never ends holds up nothing, and ends when its caller leaves', async () => {
  const leave = new AbortController();
  const stuck = [1, 2, 3].map(() => upload({ key: '^(a+)+$' }, `${'a'.repeat(60)}b`, leave.signal).catch(() => {}));
  assert.equal((await Promise.race(stuck)).status, 429);
  assert.equal((await fetch(new URL('/healthz', route))).status, 200);
  leave.abort();
  await until('room for another log', async () => (await upload({}, 'a')).status === 200);
});

test('a replay measures the hit rate that predict gives, from a cold start each time', async () => {
  const [expected] = (await cli.json('predict', '--log', log, '--cache-size', 'none')).results;
  assert.ok(expected.hitRateWithRefresh - expected.hitRate > 0.05);

  for (const [stage, figure] of [
    ['cached', 'hitRate'],
    ['tuned', 'hitRateWithRefresh'],
    ['tuned', 'hitRateWithRefresh'],
  ]) {
    await cli.json('stage', stage);
    const run = await cli.json('load', 'replay', '--log', log, '--rate', '200');
    assert.deepEqual([run.ok, run.errors, run.staleReads, run.judgedReads], [true, 0, 0, 364], JSON.stringify(run));
    assert.equal(run.predictedHitRate, expected[figure]);
    assert.ok(
      Math.abs(run.hitRate - run.predictedHitRate) <= 0.01,
      `${stage}: ${run.hitRate}, ${run.predictedHitRate}`,
    );
  }
});
