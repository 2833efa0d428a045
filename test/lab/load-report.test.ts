import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadReport, withBreakingPoint } from '../../services/lab/src/load/report.ts';
import { LagClock } from '../../services/lab/src/server/replica-lag.ts';

function result(more) {
  const metrics = { served_rps: { values: { max: 812.4 }, thresholds: { 'max>500': { ok: true } } } };
  const value = (metric, name) => metrics[metric]?.values[name] ?? 0;
  return { metrics, value, seconds: 9, judgedReads: 5000, staleReads: 0, stopped: false, ...more };
}

test('stale reads fail a run, and have one figure throughout its report', () => {
  const { ok, data, blocks, conclusion } = loadReport('steady', result({ staleReads: 1229 }));
  const [figures, thresholds] = blocks;
  assert.deepEqual([ok, data.staleReads, figures.rows[0].at(-1)], [false, 1229, '1,229 of 5,000']);
  assert.deepEqual(thresholds.rows.at(-1), ['stale_reads count==0', '1,229', 'MISSED']);
  assert.match(conclusion, /failed: it missed stale_reads/);
});

test('a run that judged no read claims nothing about freshness', () => {
  const { data, blocks } = loadReport('flash-sale', result({ judgedReads: 0 }));
  assert.deepEqual([blocks[0].rows[0].at(-1), data.thresholds.map(({ metric }) => metric)], ['-', ['served_rps']]);
});

test('the rate that was served is a breaking point only if the run broke there', () => {
  const stress = (more) => withBreakingPoint(loadReport('stress', result(more)), result(more));
  const points = [{ limit: 'requests failed' }, {}, { stopped: true }].map(
    (more) => stress(more).data.breakingPointRps,
  );
  assert.deepEqual(points, [812, null, null]);
  assert.match(stress({ limit: 'requests failed' }).conclusion, /812 requests a second: past that, requests failed/);
});

test('lag is timed from the first write that the replica lacks', () => {
  const clock = new LagClock();
  const samples = [
    [100, 100],
    [200, 100],
    [300, 100],
    [300, 100],
    [300, 200],
    [8192, 300],
    [8192, 300],
  ];
  assert.deepEqual(
    samples.map(([flushed, replayed], second) => clock.seconds(flushed, replayed, second * 1000)),
    [0, 0, 1, 2, 2, 0, 0],
  );
});
