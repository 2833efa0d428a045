import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { PHONE, type Room, TOKEN } from './room.ts';

export async function live(t: TestContext, { cli, api, viewer, whileFrozen }: Room) {
  const { page, field, button, link, sees, shows, fits } = await viewer(t, '', { token: '' });
  const toggle = (name) => page.getByRole('switch', { name }).click();
  const box = (name, text) => sees(text, page.locator('.box', { hasText: name }));

  await t.test('asks for the token, says when it is wrong, and gives the focus back', async () => {
    await button('baseline').press('Enter');
    await field('ADMIN_TOKEN').waitFor();
    await page.keyboard.type('guess\n');
    await sees('That token is wrong');
    await field('ADMIN_TOKEN').fill(TOKEN);
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'baseline', pressed: true }).and(page.locator(':focus')).waitFor();
    assert.equal((await cli.json('stage')).stage, 'baseline');
  });

  await t.test('the TTL box shows the TTL in force, and its message goes with the view', async () => {
    await field('TTL, s').fill('1,200');
    await page.keyboard.press('Enter');
    await page.locator('[name=ttl][value="1200"]:focus').waitFor();
    await field('TTL, s').fill('0');
    await page.keyboard.press('Enter');
    await sees('from 1 to 86,400');
    await page.waitForFunction(() => document.querySelector<HTMLInputElement>(':focus').value === '1200');
    await link('lessons').click();
    await page.locator('.toast').waitFor({ state: 'detached' });
    await shows('Now', /^No traffic\.$/);
    await link('live').click();
  });

  await t.test('shows a load live, names only the tiers that are on, and fits each screen', async () => {
    await field('Rate').fill('100');
    await button('Start').click();
    await shows('Now', /No cache: the primary answers \d+/);
    await button('tuned').click();
    await shows('Now', /Memory and Redis answer [1-9]\d%/);
    await shows('Hit rate', /the model says \d+%/);
    await toggle('Cache');
    await shows('Now', /^Memory answers/);
    await toggle('Cache');
    assert.equal(await page.evaluate('document.documentElement.scrollHeight'), 720);
    for (const size of [PHONE, { width: 1024, height: 768 }, { width: 1280, height: 720 }]) {
      await page.setViewportSize(size);
      await page.waitForFunction(() =>
        [...document.querySelectorAll('.canvas')].every((box) => box.scrollWidth <= box.clientWidth),
      );
      await fits();
    }
  });

  await t.test('counts stale reads with the guard off, shows the alert, and resets', async () => {
    await shows('Stale reads', '✓ target 0');
    await toggle('Guard');
    await shows('Stale reads', '✗ target 0');
    await shows('Alerts', /stale|old/i);
    await toggle('Guard');
    await button('Reset everything').click();
    await shows('Stale reads', '✓ target 0');
  });

  await t.test('tells one Redis node that is down from all of them', async () => {
    await button('Add a cache node').click();
    await box('Redis', '2 nodes');
    await button('Freeze Redis').click();
    await shows('Now', /Redis frozen 0:\d\d/);
    await shows('Now', 'Only 1 of 2 Redis nodes answers');
    await box('Redis', '1 of 2 up');
    await api.call('PATCH', '/switches', { cacheNodes: 1 });
    await shows('Now', 'Redis does not answer');
    await button('Reset everything').click();
  });

  await t.test('shows what it cannot know as unknown', async () => {
    await whileFrozen('gateway', async () => {
      await button('Cache, unknown').waitFor();
      await box('nginx', 'unknown');
      assert.equal(await page.getByRole('switch').count(), 0);
    });
    await whileFrozen('prometheus', async () => {
      await shows('Now', 'Prometheus does not answer');
      await box('API', 'unknown');
      await sees('lag unknown');
    });
  });
}
