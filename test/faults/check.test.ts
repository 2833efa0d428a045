import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { FAULT_LABELS } from '../../services/lab/src/faults/list.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';
import { metric, times } from '../support/servers.ts';

async function checkUnderFaults(cli, notRun: RegExp) {
  const result = await cli.json('check', '--faults');
  assert.deepEqual(result, { ...result, ok: true, staleReads: 0, tornPages: 0, lostWrites: 0, oversold: 0 });
  const gateway = new ApiClient((await cli.json('status')).gateway);
  await until(
    'no product to be left',
    async () => (await gateway.call('GET', '/search?q=check+item')).items.length === 0,
    5000,
  );
  assert.deepEqual(result.faults, [...Object.keys(FAULT_LABELS).filter((name) => !notRun.test(name)), 'sql-edits']);
  for (const [name, { failed, requests }] of Object.entries(result.availability)) {
    if (!/^(instance|primary)/.test(name))
      assert.ok(failed <= requests / 1000, `${name}: ${failed} of ${requests} failed`);
  }
}

test('on one node and on the ring', async (t) => {
  const cli = await freshCli();
  const status = await cli.up();
  const lab = new ApiClient(status.console);

  await t.test('cached keeps the promises under every fault', () => checkUnderFaults(cli, /^cluster/));

  await t.test('so does tuned, on three nodes', async () => {
    await cli.json('set', 'stage=tuned', 'cacheNodes=3');
    await checkUnderFaults(cli, /^cluster/);
  });

  await t.test('Ctrl-C undoes the fault in progress', async () => {
    const checking = cli.run(['check', '--faults']);
    const replicaIsKilled = async () => (await lab.call('GET', '/api/state')).run?.text.includes('replica-killed');
    await until('the replica to be killed', replicaIsKilled);
    checking.kill('SIGINT');
    await until('the run to end', async () => (await lab.call('GET', '/api/state')).run === null);
    await until(
      'the replica',
      async () => (await fetch(`${status.gateway}/search?q=a`)).headers.get('server-timing').startsWith('replica'),
      3000,
    );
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
  await checkUnderFaults(cli, /^node/);
  const instance = new ApiClient(api[0].url);
  const counters = [
    'page_reads_total{source="redis"',
    'lock_wait_seconds_count{outcome="taken"',
    'barrier_seconds_count{outcome="confirmed"',
  ];
  const before = await Promise.all(counters.map((name) => metric(instance, name)));
  await cli.json('check', '--seconds', '3');
  for (const [n, name] of counters.entries()) assert.ok((await metric(instance, name)) > before[n] + 10, name);
});
