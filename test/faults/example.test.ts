import assert from 'node:assert/strict';
import { test } from 'node:test';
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
  assert.equal((await cli.json('set')).switches.ttlSeconds, 300);
});

test('a rate that the machine cannot generate is never a pass', async () => {
  const cli = await freshCli({ DB_CPU_BUDGET: '200' });
  await cli.up();
  const { exitCode, stdout, stderr } = await cli.run(['example', '--quick', '--stages', 'baseline']);
  assert.equal(exitCode, 1);
  assert.match(stdout + stderr, /could not keep up .*DB_CPU_BUDGET/s);
});
