import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { PHONE, type Room } from './room.ts';

export async function shop(t: TestContext, { api, status, viewer }: Room) {
  const create = async (name, stock = 10) =>
    (await api.call<{ id: number }>('POST', '/products', { name, priceCents: 500, stock })).id;

  await t.test('opens on a product that no load edits, and saves a price as it was meant', async (t) => {
    const { page, field, button, sees } = await viewer(t, '#shop');
    await field('New price, $').fill('12,50');
    await button('Save').click();
    await sees('Saved as $12.50.');
    const id = Number(/#shop\/(\d+)/.exec(page.url())[1]);
    assert.ok(id > 1000);
    assert.equal((await api.page(id)).priceCents, 1250);

    await api.edit(id, { priceCents: 700 });
    await button('Read the page again').click();
    await sees('has changed it since');

    for (const [typed, message] of [
      ['1,250', 'could mean 1250 or 1.25'],
      ['99999999', 'at most $20,000,000.00'],
    ]) {
      await field('New price, $').fill(typed);
      assert.equal(await page.locator('.mistake').count(), 0);
      await button('Save').click();
      await sees(message);
    }
    assert.equal((await api.page(id)).priceCents, 700);
  });

  await t.test('sells one for a double click, and one for a lost answer that is tried again', async (t) => {
    const id = await create('Kettle');
    const { page, button, sees } = await viewer(t, `#shop/${id}`);
    assert.equal(await page.evaluate('isSecureContext'), false);
    await button('Buy one').dblclick({ delay: 60 });
    await sees('9 in stock');

    const lose = async (route) => {
      await sees('Buying…');
      await route.fetch({ url: `${status.console}/shop/products/${id}/purchases` });
      await route.abort();
    };
    await page.route('**/purchases', lose, { times: 1 });
    await button('Buy one').click();
    await sees('unknown whether that purchase went through');
    await page.reload();
    await sees('unknown whether that purchase went through');
    await button('Buy one').click();
    await sees('Bought one.');
    assert.deepEqual((await api.page(id)).stock, { available: 8, sold: 2 });
    await button('Buy one').click();
    await sees('7 in stock');
  });

  await t.test('on a phone, creates a product whose name is markup, and keeps it and its search', async (t) => {
    const name = '<img src=x onerror=alert(1)> Quokka';
    const { page, field, button, link, sees, fits } = await viewer(t, '#shop/1', { viewport: PHONE });
    await link('New product').click();
    await field('Name').fill(name);
    await field('Price, $').fill('٣٫٥');
    await button('Create').click();
    await page.getByRole('heading', { name }).waitFor();
    await page.getByRole('searchbox').fill('quokka');
    await page.keyboard.press('Enter');
    await link(`${name} $3.50`).waitFor();
    await field('New price, $').fill('4');
    await button('Save').click();
    await link(`${name} $4.00`).waitFor();
    await sees(/Primary [\d.]+ ms, 8 queries/);
    await fits();

    await link('lessons').click();
    await link('shop').click();
    await page.reload();
    await page.getByRole('heading', { name }).waitFor();
    await link(`${name} $4.00`).waitFor();
    assert.equal(await page.getByRole('searchbox').inputValue(), 'quokka');
  });

  await t.test('drops a late answer, goes Back, and stops selling what has been deleted', async (t) => {
    const [slow, quick] = [await create('Wombat, slow'), await create('Wombat, quick')];
    const { page, button, link, sees } = await viewer(t, '#shop/1?q=wombat');
    const held = new Promise<{ continue(): Promise<void> }>((hold) =>
      page.route(`**/products/${slow}`, hold, { times: 1 }),
    );
    await link('slow').click();
    const late = await held;
    await link('quick').click();
    await page.getByRole('heading', { name: 'quick' }).waitFor();
    const traces = await page.locator('.trace').count();
    await late.continue();
    await page.locator('.trace').nth(traces).waitFor();
    await button('Buy one').click();
    await sees('9 in stock');
    assert.equal((await api.page(quick)).stock.sold, 1);

    await page.goBack();
    await page.getByRole('heading', { name: 'slow' }).waitFor();
    await api.call('DELETE', `/products/${slow}`);
    await button('Buy one').click();
    await sees('There is no such product');
    assert.equal((await button('Buy one').count()) + (await link('slow').count()), 0);
  });
}
