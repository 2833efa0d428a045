import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { PHONE, type Room } from './room.ts';

const fileOf = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

export async function traffic(t: TestContext, { viewer }: Room) {
  await t.test('draws the curves of a log, whose text stays text, and keeps them', async (t) => {
    const { page, field, sees, fits, button } = await viewer(t, '#traffic', { viewport: PHONE });
    await field('Log file').setInputFiles(fileOf('empty.log', '\n'));
    await page.getByRole('article').getByRole('alert').waitFor();

    const at = (n) => `[01/Jul/2026:10:${String(Math.floor(n / 20)).padStart(2, '0')}:00 +0000]`;
    const lines = Array.from({ length: 400 }, (_, n) => `::1 - - ${at(n)} "GET /p/${n % 40} HTTP/1.1" 200 900`);
    await field('Log file').setInputFiles(fileOf('<i>.log', [...lines, '<img src=x onerror=alert(1)>'].join('\n')));
    await sees('90.00%');
    await field('TTLs').fill('soon');
    await button('Predict').click();
    await page.getByRole('article').getByRole('alert').waitFor();
    await field('TTLs').fill('');
    await button('Predict').click();
    await sees('90.00%');
    await page.reload();
    await sees('<img src=x onerror=alert(1)>');
    await page.locator('.charts svg').first().waitFor();
    assert.equal(await page.locator('main img').count(), 0);
    await fits();
    await button('Predict').click();
    await sees('Choose a log file first.');
  });
}
