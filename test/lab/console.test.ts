import assert from 'node:assert/strict';
import { test } from 'node:test';
import { live } from './console/live.ts';
import { executablePath, openRoom } from './console/room.ts';
import { runs } from './console/runs.ts';
import { shop } from './console/shop.ts';
import { traffic } from './console/traffic.ts';

test('the console', { skip: !executablePath && !process.env.CI && 'no Chromium on PATH' }, async (t) => {
  const room = await openRoom();
  for (const part of [shop, runs, traffic, live]) await t.test(part.name, (t) => part(t, room));

  await t.test('says so when the lab has gone, and never left its own origin', async (t) => {
    const { page, shows, sees, button } = await room.viewer(t, '');
    await page.getByRole('switch', { name: 'Cache' }).waitFor();
    await room.cli.json('down');
    await shows('Now', 'The lab does not answer');
    await button('Cache, unknown').waitFor();
    await button('tuned').click();
    await sees('The lab did not answer.');
    assert.deepEqual(room.surprises, []);
  });
});
