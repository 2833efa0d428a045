import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { StalenessJudge } from '../../services/lab/src/staleness/judge.ts';

test('only a read that began after the write was due can be stale', () => {
  const judge = new StalenessJudge<string>();
  judge.write(1, 5, 100, 'the edit');
  assert.deepEqual(
    [judge.read(1, 4, 100), judge.read(1, 4, 103), judge.read(1, 5, 103), judge.read(2, 1, 103)],
    [undefined, { mark: 5, note: 'the edit', staleMs: 3 }, undefined, undefined],
  );
  assert.deepEqual([judge.reads, judge.staleReads, judge.staleShare, judge.longestStaleMs], [4, 1, 0.25, 3]);
});

test('it agrees with the definition, in whatever order writes are reported', async () => {
  const event = fc.record({ isWrite: fc.boolean(), key: fc.nat(2), mark: fc.nat(20), at: fc.nat(50) });
  const agrees = fc.property(fc.array(event, { maxLength: 200, size: 'max' }), (events) => {
    const judge = new StalenessJudge();
    for (const [n, { isWrite, key, mark, at }] of events.entries()) {
      const missed = events.slice(0, n).filter((e) => e.isWrite && e.key === key && e.mark > mark && e.at < at);
      const expected = missed.length > 0 ? at - Math.min(...missed.map((write) => write.at)) : undefined;
      if (isWrite) judge.write(key, mark, at);
      else assert.equal(judge.read(key, mark, at)?.staleMs, expected);
    }
  });
  await fc.assert(agrees, { seed: 1 });
});

test('a copy that stays stale is timed from the first write that it missed, though most are forgotten', () => {
  const judge = new StalenessJudge();
  for (let mark = 1; mark <= 2000; mark++) {
    judge.write('a', mark, mark);
    if (mark % 50 === 0) judge.read('a', 0, mark + 1);
  }
  assert.equal(judge.longestStaleMs, 2000);
  assert.ok(judge.read('a', 1, 2001).staleMs <= 256);
});

test('the keys that were used least recently are forgotten', () => {
  const judge = new StalenessJudge();
  for (let key = 0; key <= 250_000; key++) judge.write(key, 2, 0);
  assert.deepEqual([judge.read(0, 1, 1), judge.read(1, 1, 1)?.mark], [undefined, 2]);
});

test('a mark that is not a number is refused, and never counted as fresh', () => {
  const judge = new StalenessJudge();
  for (const mark of [Number.NaN, undefined, '3']) assert.throws(() => judge.read(1, mark, 1), /cannot be judged/);
  assert.equal(judge.reads, 0);
});
