import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { PHONE, type Room } from './room.ts';

export async function runs(t: TestContext, { api, viewer }: Room) {
  await t.test('a second viewer sees a lesson’s result, and both keep it', async (t) => {
    const presenter = await viewer(t, '#lessons/lru');
    const learner = await viewer(t, '#lessons', { viewport: PHONE, token: '' });
    await presenter.field('Keys').fill('茶, <b>tea</b>, 茶');
    await presenter.link('shop').click();
    await presenter.link('lessons').click();
    await presenter.button('Find out').click();
    await learner.sees('<b>tea</b>');
    await learner.page.locator('.verdict').waitFor();
    await learner.fits();

    await presenter.page.reload();
    await presenter.isAboveTheFold(presenter.page.locator('.verdict'));
    assert.equal(await presenter.field('Keys').inputValue(), '茶, <b>tea</b>, 茶');
    await learner.link('stale-fill').click();
    await learner.isAboveTheFold(learner.button('Find out'));
    await learner.page.goBack();
    await learner.sees('<b>tea</b>');
  });

  await t.test('a lesson can be picked, run and read with only the keyboard', async (t) => {
    const { page, sees } = await viewer(t, '#lessons', { viewport: { width: 1280, height: 500 } });
    const focused = () => page.evaluate<string>('document.activeElement.textContent');
    await sees('fencing');
    for (let tabs = 0; tabs < 30 && !(await focused()).startsWith('fencing'); tabs++) await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.locator('h2:focus').waitFor();
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.locator('.verdict').waitFor();
    assert.equal(await focused(), 'Find out');
    await page.keyboard.press('PageDown');
    await page.waitForFunction(() => scrollY > 200);
  });

  await t.test('Stop gives the figures so far, which survive a reload', async (t) => {
    const { page, field, button, shows, sees } = await viewer(t, '#live');
    await field('Rate').fill('50');
    await field('Seconds').fill('1,000');
    await button('Start').click();
    await shows('Now', /16:\d\d left/);
    await shows('Now', /of page reads/);
    await button('Stop').click();
    await sees('Stopped early', page.getByRole('dialog'));
    await page.reload();
    await page.getByRole('dialog').getByRole('table').first().waitFor();
    await page.keyboard.press('Escape');
    assert.deepEqual([await field('Rate').inputValue(), await field('Seconds').inputValue()], ['50', '1,000']);
    assert.equal(await page.getByText('Someone else').count(), 0);
  });

  await t.test('a second viewer is asked before ending a run, and the first is told', async (t) => {
    const [first, second] = [await viewer(t, '#example'), await viewer(t, '#lessons/fencing')];
    await first.button('Measure it: 3 minutes').click();
    await first.link('Watch it live').waitFor();
    await second.button('tuned').click();
    await second.sees(/example/, second.page.locator('.toast'));
    assert.notEqual((await api.call<{ stage: string }>('GET', '/switches')).stage, 'tuned');

    await second.button('Find out').click();
    await second.sees('“example” is running', second.page.getByRole('dialog'));
    await second.button('Close').click();
    await first.link('Watch it live').waitFor();
    await second.button('Find out').click();
    await second.button('Stop it, and start mine').click();
    await first.sees('Someone else stopped your run, “example”, by starting “lesson fencing”');
    await first.sees('It has not been measured whole');
    await second.shows('Now', 'Last run, lesson fencing');
  });

  await t.test('lists runs, and sets two side by side, on a phone too', async (t) => {
    const { page, link, fits, sees, isAboveTheFold } = await viewer(t, '#runs', { viewport: PHONE });
    await link(/^load steady/).click();
    await page.getByRole('table').first().waitFor();
    await isAboveTheFold(page.locator('.verdict'));
    await fits();
    await link('Compare with lesson lru').click();
    await page.reload();
    await sees('A: load steady');
    await sees('B: lesson lru');
    await fits();
    await page.goBack();
    const [download] = await Promise.all([page.waitForEvent('download'), link('Download').click()]);
    assert.equal(await download.failure(), null);
  });

  await t.test(
    'folds a report that is very long, and keeps a wide table’s last column on a phone’s screen',
    async (t) => {
      const { page, link, fits, button } = await viewer(t, '#shop/1', { viewport: PHONE });
      const steps = Array.from({ length: 5000 }, () => ({ actor: 'key', text: 'x'.repeat(700) }));
      const run = {
        id: 'long',
        name: 'long',
        outcome: 'passed',
        ok: true,
        conclusion: 'Done.',
        seconds: 1,
        inputs: {},
      };
      const head = ['stage', 'figure', 'claimed', 'predicted', 'measured', ''];
      const rows = [['baseline', 'requests/s, p99', '1,000,000', '1,000,000', '1,368,000', 'MISSED']];
      const report = {
        blocks: [
          { kind: 'table', head, rows },
          { kind: 'timeline', title: 'Steps', steps },
        ],
      };
      await page.route('**/api/runs/long', (route) =>
        route.fulfill({ json: { ...run, startedAt: 0, charts: [], report } }),
      );
      await page.evaluate('location.hash = "runs/long"');
      await button('40 of 5,000: show more').waitFor();
      await link('Download').waitFor();
      await fits();
      assert.ok((await page.evaluate<number>('document.body.scrollHeight')) < 20_000);
    },
  );
}
