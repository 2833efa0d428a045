// k6 under the lab, through the command line.
import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { DASHBOARDS } from '../../grafana/src/dashboards.ts';
import { SEARCH_COUNT, searchOfRank } from '../../loadtest/lib/searches.ts';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { queryRange } from '../../services/lab/src/server/prometheus.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';
import { fakeShop } from '../support/fake-shop.ts';

const cli = await freshCli({ ADMIN_TOKEN: 'the-stack-s-own-token' });
const status = await cli.up();
const gateway = new ApiClient(status.gateway);

const threshold = ({ thresholds }, name) => thresholds.find(({ metric }) => metric === name);
const points = async (expr, seconds = 60) =>
  Object.values(await queryRange(status.prometheus, { expr, legend: '{{route}}{{outcome}}' }, seconds)).flat();

async function pageReads() {
  const texts = await Promise.all(status.api.map(async ({ url }) => (await fetch(`${url}/metrics`)).text()));
  const lines = [...texts.join('').matchAll(/^shelflife_page_reads_total{.*result="(\w+)".*} (\d+)/gm)];
  const sum = (wanted) => lines.reduce((total, [, result, n]) => total + (result === wanted ? Number(n) : 0), 0);
  return { hits: sum('hit'), misses: sum('miss') };
}

test('a flash sale says how far it is, and sells exactly its units', async () => {
  const { stdout, stderr } = await cli.run(['load', 'flash-sale', '--json']);
  assert.match(stderr, /50% of the buyers/);
  assert.deepEqual([JSON.parse(stdout).ok, threshold(JSON.parse(stdout), 'units_sold').value], [true, 100]);
});

test('a stampede fails with no cache, and with one has the hit rate that the API counted', async () => {
  const stampede = () => cli.json('load', 'stampede', '--rate', '50', '--seconds', '1');
  await cli.json('stage', 'baseline');
  assert.equal((await stampede()).exitCode, 1);
  await cli.json('stage', 'cached');
  const before = await pageReads();
  const { ok, hitRate } = await stampede();
  const after = await pageReads();
  const [hits, misses] = [after.hits - before.hits, after.misses - before.misses];
  assert.deepEqual([ok, hitRate, misses > 0], [true, hits / (hits + misses), true]);
});

test('stress gives no breaking point when nothing broke', async () => {
  const { ok, peakRps, breakingPointRps } = await cli.json('load', 'stress', '--rate', '1', '--seconds', '4');
  assert.deepEqual([ok, peakRps > 1 && peakRps <= 20, breakingPointRps], [true, true, null]);
});

test('a scenario refuses a BASE_URL that it would ignore, and a script follows it without the stack’s token', async (t) => {
  const other = await fakeShop(t);
  const run = (name, BASE_URL) => cli.run(['load', name, '--seconds', '1'], { BASE_URL, ADMIN_TOKEN: '', RATE: '5' });
  const refused = await run('steady', other.url);
  assert.match(refused.stderr, /BASE_URL is set/);
  assert.deepEqual([refused.exitCode, other.requests], [1, []]);

  const followed = await run(inPackage('loadtest/steady.ts'), other.url);
  assert.match(followed.stdout, /5.00 iterations\/s/);
  assert.equal(followed.exitCode, 0);
  assert.deepEqual(new Set(other.requests.map(({ headers }) => headers.authorization)), new Set([undefined]));
  assert.equal((await run('stampede', `${status.gateway.replace('127.0.0.1', 'localhost')}/`)).exitCode, 0);
});

test('your own script runs from a folder that it cannot write to, and its summary arrives', async () => {
  const folder = join(cli.folder, 'read only');
  mkdirSync(folder);
  copyFileSync(inPackage('loadtest/template.ts'), join(folder, 'mine.ts'));
  chmodSync(folder, 0o555);
  const { stdout, stderr } = await cli
    .run(['load', join(folder, 'mine.ts'), '--seconds', '1', '--json'])
    .finally(() => chmodSync(folder, 0o755));
  assert.match(stderr, /the page is there/);
  const { ok, requests, errors } = JSON.parse(stdout);
  assert.deepEqual([ok, requests > 10, errors], [true, true, 0]);
});

test('Ctrl-C, which reaches k6 as well, leaves a script of your own its figures', async (t) => {
  const other = await fakeShop(t);
  const command = [inPackage('bin/shelflife.js'), 'load', inPackage('loadtest/template.ts'), '--json'];
  const env = { ...cli.env, BASE_URL: other.url };
  const load = execa(process.execPath, command, { env, extendEnv: false, detached: true, reject: false });
  await until('some requests', async () => other.requests.length > 20);
  process.kill(-load.pid, 'SIGINT');
  const { error, requests } = JSON.parse((await load).stdout);
  assert.deepEqual([error, requests > 10], ['Stopped.', true]);
});

test('under load every panel has data for the run that is picked, and Stop gives the figures so far', async () => {
  const load = cli.json('load', 'steady', '--rate', '100');
  // Only this run has searches that are still being counted.
  const running = { expr: 'sum by (testid) (k6_http_reqs_total{name="search"})', legend: '{{testid}}' };
  const id = await until('the run', async () => Object.keys(await queryRange(status.prometheus, running, 0))[0]);
  await cli.json('stage', 'tuned');
  const boards = Object.values(DASHBOARDS);
  const targets = boards.flatMap(({ panels }) => panels.flatMap(({ targets }) => targets));
  for (const { expr } of [...targets, boards[0].annotations.list[0].target]) {
    const hasData = async () => (await points(expr.replaceAll('$run', id))).some(([, value]) => value !== null);
    await until(expr, hasData, 20_000);
  }
  for (const { targets } of DASHBOARDS.k6.panels)
    assert.deepEqual(await points(targets[0].expr.replaceAll('$run', 'another')), []);
  const [[, series]] = await points(`count(last_over_time(k6_http_reqs_total{testid="${id}"}[1m]))`, 0);
  assert.ok(series < 15);

  assert.equal((await cli.json('stop')).stopped, 'load steady');
  const { error, requests, hitRate, judgedReads, thresholds, id: savedAs } = await load;
  assert.equal(savedAs, id);
  assert.deepEqual(
    [error, requests > 50, hitRate > 0, judgedReads > 50, thresholds],
    ['Stopped.', true, true, true, []],
  );
});

test('the popular searches find products, even in a small catalogue', async () => {
  const found = async (rank) =>
    (await gateway.call('GET', `/search?q=${encodeURIComponent(searchOfRank(rank))}`)).items.length > 0;
  const ranks = Array.from({ length: 518 }, (_, n) => n + 1);
  let finding = 0;
  for (const rank of ranks) finding += Number(await found(rank));
  assert.ok(finding > 0.95 * ranks.length, `${finding} of ${ranks.length}`);
  assert.equal(new Set(Array.from({ length: SEARCH_COUNT }, (_, n) => searchOfRank(n + 1))).size, SEARCH_COUNT);
});
