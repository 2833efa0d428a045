import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from 'playwright-core';
import which from 'which';
import { percent } from '../src/report.ts';
import { msOf, show } from './stopwatch.ts';

const WATCH_SECONDS = 4;

export interface Screen {
  what: string;
  address: string;
  /** A selector for the last thing that it shows. */
  shows: string;
  act?(page: Page): Promise<void>;
}

/** How long each of the console's screens takes to appear in a new tab, and how busy it keeps the browser afterwards. */
export async function timeScreens(origin: string, screens: Screen[]): Promise<void> {
  const browser = await chromium.launch({
    executablePath: await which('chromium'),
    args: ['--disable-background-networking'],
  });
  try {
    for (const { what, address, shows, act } of screens) {
      // The wait below is code given as text, which the console's policy forbids.
      const page = await browser.newPage({ bypassCSP: true });
      const devtools = await page.context().newCDPSession(page);
      await devtools.send('Performance.enable');
      const busySeconds = async (): Promise<number> =>
        Number(
          (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value,
        );
      const ms = await msOf(async () => {
        await page.goto(`${origin}/${address}`);
        await act?.(page);
        await page.waitForFunction(`document.querySelector('${shows}')`);
      });
      const before = await busySeconds();
      await sleep(WATCH_SECONDS * 1000);
      const busy = ((await busySeconds()) - before) / WATCH_SECONDS;
      show(`console: ${what}`, `${(ms / 1000).toFixed(2)} s, then ${percent(busy)} busy`);
      await page.close();
    }
  } finally {
    await browser.close();
  }
}
