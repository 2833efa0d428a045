import assert from 'node:assert/strict';
import { test } from 'node:test';
import { judgeStage } from '../../services/lab/src/example/verdict.ts';

const CACHED = {
  hitRate: 0.92,
  hitRateSeenByK6: 0.92,
  primaryLoad: 0.2,
  replicaLoad: 0.15,
  totalLoad: 0.35,
  readShare: 0.95,
  queriesPerPage: 0.64,
  rps: 1000,
  p99Ms: 10,
  errors: 0,
  droppedIterations: 0,
  staleReads: 0,
};
const hits = (hitRate) => ({ hitRate, hitRateSeenByK6: hitRate });
const missed = (...judged) =>
  judgeStage(...judged)
    .filter(({ ok }) => ok === false)
    .map(({ figure }) => figure);

test('each claim about baseline and cached can be missed', () => {
  assert.deepEqual(missed('cached', CACHED, 0.92, false), []);
  for (const change of [
    hits(0.935),
    { hitRateSeenByK6: 0.9 },
    { primaryLoad: 0.251 },
    { readShare: 0.9 },
    { errors: 1 },
    { droppedIterations: 1 },
    { staleReads: 1 },
  ]) {
    assert.equal(missed('cached', { ...CACHED, ...change }, 0.92, false).length, 1, JSON.stringify(change));
  }
  assert.deepEqual(missed('baseline', CACHED, 0, false), ['primary load', 'hit rate', 'queries a page']);
});

test('tuned has to match its prediction, serve nothing stale and load the primary less than cached', () => {
  const tuned = (change, cachedLoad) =>
    missed('tuned', { ...CACHED, ...hits(0.962), primaryLoad: 0.136, ...change }, 0.962, false, cachedLoad);
  assert.deepEqual([tuned({}, 0.18), tuned({})], [[], []]);
  assert.deepEqual([tuned({}, 0.136), tuned({ primaryLoad: 0.26 })], [['primary load'], ['primary load']]);
  assert.deepEqual([tuned(hits(0.95), 0.18), tuned(hits(0.975), 0.18)], [['hit rate'], ['hit rate']]);
  assert.deepEqual(tuned({ staleReads: 1 }, 0.18), ['errors, dropped, stale']);
});
