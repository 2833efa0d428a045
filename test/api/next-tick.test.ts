import assert from 'node:assert/strict';
import { test } from 'node:test';
import { execa } from 'execa';

/** What V8 has learnt about building ticks, after full collections that found none queued. */
async function feedbackAfterIdling(first) {
  const script = `
    import { keepNextTickFast } from './dist/services/api/src/next-tick.js';
    ${first};
    for (let round = 0; round < 3; round++) {
      for (let n = 0; n < 200; n++) await new Promise(process.nextTick);
      await new Promise(setImmediate);
      gc();
    }
    %DebugPrint(process.nextTick);`;
  const flags = ['--expose-gc', '--allow-natives-syntax', '--input-type=module'];
  const { stdout } = await execa(process.execPath, [...flags, '--eval', script]);
  return new Set(stdout.match(/(?<=DefineKeyedOwnPropertyInLiteral )\w+/g));
}

test('process.nextTick stays on its fast path after an idle spell', async () => {
  assert.ok((await feedbackAfterIdling('')).has('MEGAMORPHIC'), 'This Node has no need of keepNextTickFast.');
  assert.deepEqual(await feedbackAfterIdling('keepNextTickFast()'), new Set(['MONOMORPHIC']));
});
