import assert from 'node:assert/strict';
import { test } from 'node:test';
import { WORKLOADS } from '../../services/lab/src/bench/workloads.ts';
import { freshCli } from '../support/cli.ts';

// Speed depends on the machine and its moment, so this checks only that everyone runs, and who is stale.
test('the benchmark measures every contender, and its probe finds stale reads', async () => {
  const cli = await freshCli();
  const titles = ['mixed', 'hot-purchases', 'library-memory', 'library-redis'];
  const { workloads, error } = await cli.json('bench', '--workloads', titles.join(), '--rounds', '1', '--seconds', '1');
  assert.equal(error, undefined);
  for (const title of titles) {
    assert.deepEqual(Object.keys(workloads[title]), WORKLOADS[title].contenders);
    for (const [name, { rps }] of Object.entries(workloads[title])) assert.ok(rps > 0, `${title} ${name}`);
  }
  for (const [name, { p99Ms, dbCpuMsPerRequest }] of Object.entries(workloads.mixed))
    assert.ok(p99Ms > 0 && dbCpuMsPerRequest > 0, name);
  const stale = (name) => workloads.mixed[name].staleShare > 0;
  assert.deepEqual(['shelflife', 'shelflife-cached', 'cache-manager', 'limit-nginx'].map(stale), [
    false,
    false,
    true,
    true,
  ]);
});
