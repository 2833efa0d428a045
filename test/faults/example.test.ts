import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';

// CPU figures depend on the machine and its moment, so this checks only those that do not.
test('the example measures what the model predicts', async () => {
  const cli = await freshCli({ DB_CPU_BUDGET: '0.25' });
  await cli.up();
  const { stages, predictedHitRate, ttlSeconds } = await cli.json('example', '--quick', '--stages', 'baseline,cached');
  const { baseline, cached } = stages;
  assert.deepEqual(
    [ttlSeconds, baseline.hitRate, Math.round(baseline.queriesPerPage), cached.staleReads, cached.errors],
    [30, 0, 8, 0, 0],
  );
  assert.ok(Math.abs(cached.hitRate - predictedHitRate) < 0.025);
  assert.ok(Math.abs(cached.hitRate - cached.hitRateSeenByK6) < 0.01);
  assert.ok(Math.abs(cached.totalLoad - cached.primaryLoad - cached.replicaLoad) < 1e-9);
  assert.equal((await cli.json('set')).switches.ttlSeconds, 300);
});

test('a rate that the machine cannot generate is never a pass', async () => {
  const cli = await freshCli({ DB_CPU_BUDGET: '200' });
  await cli.up();
  const { exitCode, stdout, stderr } = await cli.run(['example', '--quick', '--stages', 'baseline']);
  assert.equal(exitCode, 1);
  assert.match(stdout + stderr, /could not keep up .*DB_CPU_BUDGET/s);
});

const sayingOf = async (lab) => (await lab.call('GET', '/api/state')).run?.text ?? '';
const says = (lab, words) => until(`the run to say ${words}`, async () => words.test(await sayingOf(lab)), 60_000);

test('a stage that a presenter sets wins over the demo, even baseline and even during calibration', async () => {
  const cli = await freshCli({ DB_CPU_BUDGET: '0.1' });
  for (const [moment, stage] of [
    [/Finding the rate/, 'tuned'],
    [/cache comes on/, 'baseline'],
  ]) {
    const lab = new ApiClient((await cli.json('up', '--detach')).console);
    await says(lab, moment);
    await cli.json('set', `stage=${stage}`);
    await says(lab, /TTL\.$/);
    assert.equal((await cli.json('set')).stage, stage);
    await lab.call('POST', '/api/stop', {});
    assert.equal((await cli.json('set')).stage, stage);
    await cli.json('down');
  }
});

test('Stop gives the figures so far, and judges no stage that it cut short', async () => {
  const cli = await freshCli({ DB_CPU_BUDGET: '0.1' });
  const lab = new ApiClient((await cli.up()).console);
  const running = cli.json('example', '--stages', 'baseline');
  await says(lab, /Stage baseline/);
  await sleep(7000); // Into the 60 s that follow the warm-up.
  await lab.call('POST', '/api/stop', {});
  const { ok, stages } = await running;
  assert.deepEqual([ok, stages.baseline.whole, Math.round(stages.baseline.queriesPerPage)], [false, false, 8]);
  assert.equal((await cli.json('set')).stage, 'cached');
  await cli.json('down');
});

test('with no /proc, the demo plays at a fixed rate and says that it cannot measure load', async () => {
  const cli = await freshCli({ DB_CPU_BUDGET: '0.1' });
  const database = new pg.Client((await cli.up()).primary);
  await database.connect();
  await database.query(`ALTER FUNCTION pg_read_file(text, bigint, bigint, boolean) RENAME TO hidden;
    CREATE FUNCTION pg_catalog.pg_read_file(text, bigint, bigint, boolean) RETURNS text RETURN NULL::text`);
  await database.end();
  await cli.json('down');

  const lab = new ApiClient((await cli.json('up', '--detach')).console);
  await says(lab, /100 requests.*cannot measure database load/);
  await until('the cache to come on', async () => (await cli.json('set')).stage === 'cached', 40_000);
  assert.ok((await lab.call('GET', '/api/state')).run);
  await cli.json('down');
});
