import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';
import which from 'which';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { freshCli } from '../support/cli.ts';

const TOKEN = 'open-sesame';
const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);

test('the console', { skip: !executablePath && !process.env.CI && 'no Chromium on PATH' }, async (t) => {
  const cli = await freshCli({ ADMIN_TOKEN: TOKEN });
  const status = await cli.up();
  const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
  after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const surprises = [];
  page.on('pageerror', (error) => surprises.push(error.message));
  page.on('request', (request) => request.url().startsWith(status.console) || surprises.push(request.url()));
  await page.goto(status.console);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const shows = (region, text) =>
    page.getByRole('region', { name: region, exact: true }).getByText(text).first().waitFor();

  await t.test('asks for the token, and switches stage from the keyboard', async () => {
    await button('baseline').focus();
    await page.keyboard.press('Enter');
    await page.getByLabel('ADMIN_TOKEN').fill(TOKEN);
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'baseline', pressed: true }).waitFor();
    assert.equal((await cli.json('stage')).stage, 'baseline');
  });

  await t.test('shows a load live, with no scrolling', async () => {
    await page.getByLabel('Rate', { exact: true }).fill('100');
    await button('Start').click();
    await shows('Now', /No cache: the primary answers \d+/);
    await button('tuned').click();
    await shows('Now', /Memory and Redis answer [1-9]\d%/);
    await shows('Hit rate', /the model says 9\d%/);
    assert.deepEqual(
      await page.evaluate('[document.documentElement.scrollWidth, document.documentElement.scrollHeight]'),
      [1280, 720],
    );
  });

  await t.test('counts stale reads with the guard off, shows a fault, and resets', async () => {
    await shows('Stale reads', '✓ target 0');
    await page.getByRole('switch', { name: 'Guard' }).click();
    await shows('Stale reads', '✗ target 0');
    await page.getByRole('switch', { name: 'Guard' }).click();
    await button('Freeze Redis').click();
    await shows('Now', /Redis frozen 0:\d\d/);
    await shows('Now', /Redis does not answer/);
    await button('Reset everything').click();
    await shows('Now', 'No traffic');
    await shows('Stale reads', '✓ target 0');
  });

  await t.test('sells a product whose name is markup, and says who answered', async () => {
    const name = '<img src=x onerror=alert(1)> Quokka';
    await new ApiClient(status.gateway, TOKEN).edit(1, { name, stock: 1 });
    await page.getByRole('link', { name: 'shop' }).click();
    await page.getByRole('heading', { name }).waitFor();
    await page.getByLabel('New price').fill('19.99');
    await button('Save').click();
    await page.getByText('$19.99').waitFor();
    await button('Buy one').click();
    await page.getByText('Sold out').waitFor();
    await page
      .getByText(/Primary [\d.]+ ms, 8 queries/)
      .first()
      .waitFor();
    await page.getByRole('searchbox').fill('quokka');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name }).waitFor();
  });

  await t.test('runs a lesson', async () => {
    await page.getByRole('link', { name: 'lessons' }).click();
    await page.getByRole('button', { name: 'fencing' }).click();
    await button('Find out').click();
    await page.getByText('is refused by Postgres').waitFor();
  });

  await t.test('says so when the lab has gone, and never left its own origin', async () => {
    await cli.json('down');
    await shows('Now', 'The lab does not answer');
    assert.deepEqual(surprises, []);
  });
});
