import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CONTENDERS } from '../../services/lab/src/bench/arena.ts';
import { freshCli } from '../support/cli.ts';

// Speed depends on the machine and its moment, so this checks only that everyone runs, and who is stale.
test('the benchmark measures every contender, and its probe finds stale reads', async () => {
  const cli = await freshCli();
  const { workloads, error } = await cli.json('bench', '--workloads', 'mixed', '--rounds', '1', '--seconds', '1');
  assert.equal(error, undefined);
  assert.deepEqual(Object.keys(workloads.mixed), CONTENDERS);
  for (const [name, { rps, p99Ms, dbCpuMsPerRequest }] of Object.entries(workloads.mixed))
    assert.ok(rps > 0 && p99Ms > 0 && dbCpuMsPerRequest > 0, name);
  assert.equal(workloads.mixed.shelflife.staleShare, 0);
  assert.ok(workloads.mixed['limit-nginx'].staleShare > 0);
});
