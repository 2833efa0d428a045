// The shipped rules, on the stack's own Prometheus, with real faults under a light load.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import pg from 'pg';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { QUERIES } from '../../services/lab/src/queries.ts';
import { firingAlerts, queryRange } from '../../services/lab/src/server/prometheus.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';

const cli = await freshCli();
const status = await cli.up();
const lab = new ApiClient(status.console);
void cli.run(['load', 'steady', '--rate', '60', '--seconds', '600']);

const fired = new Set();
const now = async (query) => queryRange(status.prometheus, query, 0);

async function fires(name, summary) {
  const matches = (alert) => alert.name === name && summary.test(alert.summary);
  const alert = await until(name, async () => (await firingAlerts(status.prometheus)).find(matches), 60_000);
  assert.notEqual(alert.action, '');
  await until('its tile', async () => Object.keys(await now(QUERIES.alerts)).some((tile) => tile.startsWith(name)));
  fired.add(name);
}

async function sql(text, url = status.primary) {
  const client = new pg.Client(url).on('error', () => {}); // Its query rejects with the cause.
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function whileFrozen(pid, work) {
  process.kill(pid, 'SIGSTOP');
  await work().finally(() => process.kill(pid, 'SIGCONT'));
}

test('nothing fires from the start, through a warm cache, baseline and a cold cache', async () => {
  const best = { expr: 'shelflife:hit_rate:10s > 0.6', legend: 'best' };
  await until('a warm cache', async () => (await now(best)).best, 60_000);
  // Each wait is longer than the hit rate's rule takes to fire.
  await cli.json('stage', 'baseline');
  await sleep(26_000);
  const redis = new Redis(status.redis[0].url);
  await redis.flushall().finally(() => redis.disconnect());
  await cli.json('stage', 'cached');
  await sleep(18_000);
  assert.deepEqual(Object.keys(await queryRange(status.prometheus, QUERIES.alerts, 300)), ['None ']);
});

test('a frozen Redis is down and brings the hit rate down, and a paused replica lags', async () => {
  await lab.call('POST', '/api/faults/replica-paused');
  await whileFrozen(status.redis[0].pid, async () => {
    await fires('ReplicaLagging', /is \d.*s behind/);
    await fires('ServerDown', /"node0"/);
    await fires('HitRateFallen', /is [\d.]+%/);
  });
  // A replica that is catching up cancels whatever is in its way.
  await until('replay to resume', () => sql('SELECT pg_wal_replay_resume()', status.replica));
  await until('the alerts to end', async () => (await firingAlerts(status.prometheus)).length === 0, 60_000);
});

test('a replica that has stopped reporting lags, and one that does not answer has no lag at all', async () => {
  const [{ pid: receiver }] = await sql('SELECT pid FROM pg_stat_wal_receiver', status.replica);
  await whileFrozen(receiver, () => fires('ReplicaLagging', /behind/));
  const exporter = `SELECT pid FROM pg_stat_activity WHERE application_name LIKE '%exporter%'`;
  const [{ pid }] = await sql(exporter, status.replica);
  const postmaster = (await sql(`SELECT pg_read_file('postmaster.pid') AS file`, status.replica))[0].file;
  await whileFrozen(Number.parseInt(postmaster, 10), () =>
    whileFrozen(pid, async () => {
      await fires('ServerDown', /"replica"/);
      assert.deepEqual(await now(QUERIES.replicaLag), {});
    }),
  );
});

test('with the guard off, a read is stale', async () => {
  await cli.json('set', 'guard=off');
  await fires('StaleRead', /older than an acknowledged write/);
  await cli.json('set', 'guard=on');
});

test('an API that the primary shuts out loses its leases, and gives errors', async (t) => {
  t.after(() => sql('ALTER ROLE shelflife LOGIN'));
  await sql('ALTER ROLE shelflife NOLOGIN');
  await sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'shelflife'`);
  await fires('LeaseLost', new RegExp(new URL(status.api[0].url).host));
  await fires('ErrorsRising', /500 or a 503/);
});

test('a frozen instance is down, and so is a frozen lab', async () => {
  await cli.json('stop');
  await whileFrozen(status.api[1].pid, () => fires('ServerDown', /API instance/));
  assert.deepEqual((await now(QUERIES.serversUp)).gateway[0][1], 1);
  await whileFrozen(cli.pids()[0], () => fires('LabDown', /lab does not answer/));
});

test('every alert has fired, and is in the manual', () => {
  const names = (file, pattern) => [...readFileSync(inPackage(file), 'utf8').matchAll(pattern)].map(([, name]) => name);
  const shipped = names('infra/prometheus/alerts.yml', /alert: (\w+)/g);
  assert.deepEqual(fired, new Set(shipped));
  assert.deepEqual(names('docs/alerts.md', /^\| `([A-Z][a-z]\w+)`/gm), shipped);
});
