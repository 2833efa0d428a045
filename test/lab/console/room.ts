// One stack and one browser, which all of the console's tests share.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import which from 'which';
import { ApiClient } from '../../../services/lab/src/api-client.ts';
import { freshCli } from '../../support/cli.ts';

export const TOKEN = 'open-sesame';
export const PHONE = { width: 390, height: 844 };
export const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);

export async function openRoom() {
  const cli = await freshCli({ ADMIN_TOKEN: TOKEN });
  const status = await cli.up();
  // To the browser this name is another machine on plain http, as the presenter's is to a class.
  const origin = status.console.replace('127.0.0.1', 'presenter.test');
  const args = ['--disable-background-networking', '--host-resolver-rules=MAP presenter.test 127.0.0.1'];
  const browser = await chromium.launch({ executablePath, args });
  after(() => browser.close());
  const surprises = [];

  /** A new viewer, who leaves when the test ends. */
  async function viewer(t, address, { viewport = { width: 1280, height: 720 }, token = TOKEN } = {}) {
    const page = await browser.newPage({ viewport });
    t.after(() => page.close());
    page.on('pageerror', (error) => surprises.push(error.message));
    page.on('request', (request) => request.url().startsWith(origin) || surprises.push(request.url()));
    if (token) await page.addInitScript(`sessionStorage.token = '${token}'`);
    await page.goto(`${origin}/${address}`);

    const sees = (text, within = page.locator('body')) => within.getByText(text).first().waitFor();
    const link = (name) => page.getByRole('link', { name }).first();
    return {
      page,
      sees,
      link,
      button: (name) => page.getByRole('button', { name, exact: true }),
      field: (label) => page.getByLabel(label, { exact: true }),
      shows: (region, text) => sees(text, page.getByRole('region', { name: region, exact: true })),
      /** Nothing sticks out sideways, of the screen or of a box that would hide it. */
      async fits() {
        const spilled = await page.evaluate(`[...document.querySelectorAll('html, .card, .report > *')]
          .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent.slice(0, 60))`);
        assert.deepEqual(spilled, []);
      },
      async isAboveTheFold(locator) {
        const { y, height } = await locator.boundingBox();
        assert.ok(y >= 0 && y + height <= viewport.height, `from ${y} to ${y + height}`);
      },
    };
  }

  /** Freezes one of this stack's own servers while `look` runs. */
  async function whileFrozen(server, look) {
    const { children } = JSON.parse(readFileSync(join(cli.env.SHELFLIFE_HOME, 'run.json'), 'utf8'));
    const { pid } = children.find(({ name }) => name === server);
    process.kill(-pid, 'SIGSTOP');
    try {
      await look();
    } finally {
      process.kill(-pid, 'SIGCONT');
    }
  }

  const [api, lab] = [status.gateway, status.console].map((url) => new ApiClient(url, TOKEN));
  return { cli, status, api, lab, viewer, whileFrozen, surprises };
}

export type Room = Awaited<ReturnType<typeof openRoom>>;
