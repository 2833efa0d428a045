import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import pg from 'pg';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { CHECK_FAULTS } from '../../services/lab/src/check/fault-names.ts';
import { readRecord } from '../../services/lab/src/launcher/home.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';
import { commonLine, saved } from '../support/logs.ts';
import { metric, times } from '../support/servers.ts';

const topologyOf = (cli) => readRecord(cli.env.SHELFLIFE_HOME).ready.topology;

async function ask(url: string, question: string) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  const { rows } = await client.query(`SELECT (${question}) AS answer`).finally(() => client.end());
  return rows[0].answer;
}

async function withRedis({ redis: [{ url }] }, work) {
  const redis = new Redis(url);
  return work(redis).finally(() => redis.disconnect());
}

/** Every row of the shop's tables that a fault or the checker touches. */
function fingerprint(cli) {
  const tables = ['products', 'brands', 'categories', 'stock', 'reviews', 'related_products', 'purchases'];
  const hashes = tables.map((table) => `(SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM ${table} t)`);
  return ask(topologyOf(cli).primary, `ARRAY[${hashes}]`);
}

async function checkUnderFaults(cli, notRun: RegExp) {
  const before = await fingerprint(cli);
  const result = await cli.json('check', '--faults');
  const nothing = { staleReads: 0, tornPages: 0, lostWrites: 0, oversold: 0, breaches: [], cannotJudge: [] };
  assert.deepEqual(result, { ...result, ok: true, ...nothing });
  assert.deepEqual(
    result.faults,
    CHECK_FAULTS.filter((name) => !notRun.test(name)),
  );
  assert.deepEqual(await fingerprint(cli), before);
  for (const name of ['primary-read-only', 'bulk-update', 'backend-killed'])
    assert.ok(result.availability[name].writes.failed > 0, `${name} was felt`);
}

const saying = (lab, words: string) =>
  until(words, async () => (await lab.call('GET', '/api/state')).run?.text.includes(words), 60_000);

test('on one node and on the ring', async (t) => {
  const cli = await freshCli();
  const status = await cli.up();
  const lab = new ApiClient(status.console);

  await t.test('cached keeps the promises under every fault', () => checkUnderFaults(cli, /^cluster/));

  await t.test('so does tuned, on three nodes', async () => {
    await cli.json('set', 'stage=tuned', 'cacheNodes=3');
    await checkUnderFaults(cli, /^cluster/);
  });

  await t.test('slow Redis answers, about 200 ms late', async () => {
    const checking = cli.run(['check', '--only', 'redis-slow', '--seconds', '1']);
    await saying(lab, 'redis-slow');
    await sleep(200);
    const waits = [];
    await withRedis(topologyOf(cli), async (redis) => {
      await redis.ping();
      for (let n = 0; n < 5; n++) {
        const start = performance.now();
        await redis.ping();
        waits.push(performance.now() - start);
      }
    });
    await checking;
    const median = waits.toSorted((a, b) => a - b)[2];
    assert.ok(median > 150 && median < 400, `${waits}`);
  });

  await t.test('it fails when an instance hangs with no fault to excuse it', async () => {
    const checking = cli.json('check', '--seconds', '4');
    await saying(lab, 'Reading and writing');
    const { pid } = (await cli.json('status')).api[0];
    process.kill(pid, 'SIGSTOP');
    await sleep(2500).finally(() => process.kill(pid, 'SIGCONT'));
    const { ok, breaches, staleReads } = await checking;
    assert.deepEqual([ok, staleReads], [false, 0]);
    assert.match(breaches.join(), /no fault: the slowest of the reads took/);
  });

  await t.test('it fails when it cannot run a fault that was named', async () => {
    const { ok, cannotJudge } = await cli.json('check', '--only', 'cluster-failover', '--seconds', '1');
    assert.deepEqual([ok, cannotJudge], [false, ['cluster-failover needs REDIS_CLUSTER.']]);
  });

  await t.test('Ctrl-C undoes the fault in progress, and gives the figures so far', async () => {
    const checking = cli.run(['check', '--only', 'replica-killed,redis-killed', '--json']);
    await saying(lab, 'replica-killed');
    checking.kill('SIGINT');
    const { ok, reads, faults } = JSON.parse((await checking).stdout);
    assert.deepEqual([ok, reads > 0, faults], [false, true, ['replica-killed']]);
    await until('the run to end', async () => (await lab.call('GET', '/api/state')).run === null);
    // Searches are cached in this stage, so only a new one shows which server is asked.
    let searches = 0;
    const search = () => new ApiClient(status.gateway).send('GET', `/search?q=a${searches++}`);
    await until('the replica', async () => (await search()).headers['server-timing'].startsWith('replica'), 3000);
  });

  await t.test('losing an instance, frozen or killed, fails no read at the gateway', async () => {
    const gateway = new ApiClient(status.gateway);
    const { pid } = (await cli.json('status')).api[0];
    for (const signal of ['SIGSTOP', 'SIGKILL']) {
      const reading = times(8, async () => {
        for (let id = 1; id <= 300; id++) assert.equal((await gateway.page(id)).id, id);
      });
      process.kill(pid, signal);
      await reading;
    }
  });
});

test('on Redis Cluster, through a failover and a reshard', async () => {
  const cli = await freshCli({ REDIS_CLUSTER: 'on' });
  const { api } = await cli.up();
  await checkUnderFaults(cli, /^(node|redis-read-only)/);
  const instance = new ApiClient(api[0].url);
  const counters = [
    'page_reads_total{source="redis"',
    'lock_wait_seconds_count{outcome="taken"',
    'barrier_seconds_count{outcome="confirmed"',
  ];
  const before = await Promise.all(counters.map((name) => metric(instance, name)));
  await cli.json('check', '--seconds', '3');
  for (const [n, name] of counters.entries()) assert.ok((await metric(instance, name)) > before[n] + 10, name);
  const log = saved(Array.from({ length: 40 }, (_, at) => commonLine({ at, url: `/items/${at % 4}` })));
  const { error, hitRate } = await cli.json('load', 'replay', '--log', log, '--rate', '20');
  assert.deepEqual([error, hitRate], [undefined, 0.9]);
});

test('every lasting fault ends when the lab is killed', async (t) => {
  const cli = await freshCli();
  const answers = ({ url }) => fetch(`${url}/healthz`, { signal: AbortSignal.timeout(500) }).then(Boolean, () => false);
  const isInForce = {
    'replica-paused': ({ replica }) => ask(replica, 'pg_is_wal_replay_paused()'),
    'replica-delayed': ({ replica }) => ask(replica, "current_setting('recovery_min_apply_delay') <> '0'"),
    'redis-read-only': (servers) => withRedis(servers, async (redis) => (await redis.role())[0] !== 'master'),
    'instance-frozen': async ({ api }) => !(await answers(api.at(-1))),
    'primary-read-only': ({ primary }) => ask(primary, "current_setting('default_transaction_read_only')::boolean"),
  };
  await cli.up();
  const before = await fingerprint(cli);

  for (const [name, inForce] of Object.entries(isInForce)) {
    await t.test(name, async () => {
      const [topology, [lab]] = [topologyOf(cli), cli.pids()];
      const checking = cli.run(['check', '--only', name]);
      await saying(new ApiClient(topology.console), name);
      await until('the fault', () => inForce(topology));
      process.kill(lab, 'SIGKILL');
      await checking;
      await until('the fault to end', async () => !(await inForce(topology)), 15_000);
      await cli.up();
      assert.deepEqual(await fingerprint(cli), before);
    });
  }
});
