import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { Floors } from '../../cache/freshness/floors.ts';
import { Ledger } from '../../cache/freshness/ledger.ts';

// Few tags, some of them negative and many alike in their low bits, so that changes and copies meet.
const tag = fc.tuple(fc.integer({ min: -2, max: 2 }), fc.nat(3)).map(([high, low]) => high * 2 ** 20 + low);
const stamped = fc.record({ tick: fc.nat(30), tags: fc.array(tag, { minLength: 1, maxLength: 4 }) });

test('a copy passes exactly while no later change has one of its tags, whenever it was last checked', async () => {
  const steps = fc.array(fc.oneof(stamped, fc.nat(4)), { maxLength: 60, size: 'max' });
  const property = fc.property(fc.array(stamped, { minLength: 5, maxLength: 5 }), steps, (loads, steps) => {
    const floors = new Floors();
    const copies = loads.map(({ tick, tags }) => ({ epoch: '', stamp: tick, tags, passedAt: -1 }));
    const changes = [];
    for (const step of steps) {
      if (typeof step === 'number') {
        const { stamp, tags } = copies[step];
        const outdated = changes.some((change) => change.tick > stamp && change.tags.some((one) => tags.includes(one)));
        assert.equal(floors.passes(copies[step]), !outdated);
      } else {
        floors.raise({ xid: changes.push(step), tick: step.tick }, step.tags);
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a copy that is loaded after an announcement suits its sender, who saw the change at a later tick', () => {
  const [early, late] = [new Floors(), new Floors()];
  const ledger = new Ledger(early);
  ledger.learn(7, 10, [1]);
  new Ledger(late).learn(7, 12, [1]);
  const loadedNow = () => ({ epoch: '', stamp: early.heard, tags: [1], passedAt: -1 });
  const before = loadedNow();
  ledger.learn(7, 12, [1], 'late');
  assert.deepEqual([late.passes(loadedNow()), early.passes(before)], [true, true]);
});
