// The scripts in plain k6, against services that are wrong in one way each.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { findTools } from '../../services/lab/src/launcher/tools.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { fakeShop } from '../support/fake-shop.ts';

const { k6 } = await findTools(['k6'], console.log);

function play(script, env) {
  return execa(k6, ['run', '--quiet', '--address=127.0.0.1:0', resolve(inPackage('loadtest'), script)], {
    env: { K6_NO_USAGE_REPORT: 'true', RATE: '20', DURATION_SECONDS: '1', WARM_SECONDS: '0', ...env },
    extendEnv: false,
    all: true,
    reject: false,
  });
}

const onPages = (change) => (answer, request) => request.isPage && change(answer, request);
const onEdits = (change) => (answer, request) => request.method === 'PATCH' && change(answer);
const afterSetup = (change) => onPages((answer, { headers }) => headers['shelflife-probe'] || change(answer));
const tagged = (etag) => (answer) => Object.assign(answer.headers, { etag });
const frozen = onPages((answer) => Object.assign(answer, { headers: { etag: '"a-1"' }, body: { version: 1 } }));

test('a service that is right passes, with any form of the shop’s ETag', async (t) => {
  const forms = ['"a-V"', '"a-V-gzip"', '"a-V-9f3c"', 'W/"a-V-9f3c-gzip"'];
  const shop = await fakeShop(t, (answer, { earlier }) =>
    tagged(forms[earlier % 4].replace('V', answer.body.version))(answer),
  );
  const { exitCode, all } = await play('steady.ts', { BASE_URL: `${shop.url}/` });
  assert.equal(exitCode, 0, all);
});

for (const [fault, script, alter, reason] of [
  ['stale pages', 'steady.ts', frozen, /thresholds on metrics 'stale_reads'/],
  ['no ETag', 'steady.ts', onPages(({ headers }) => delete headers.etag), /has no ETag/],
  ['an ETag that is a hash', 'spike.ts', onPages(tagged('"9f3c"')), /has the ETag .*9f3c/],
  ['an ETag whose number is not the version', 'steady.ts', onPages(tagged('"5d-999"')), /does not hold its version/],
  ['an ETag that goes wrong later', 'steady.ts', afterSetup(tagged('"9f3c"')), /has the ETag .*9f3c/],
  ['edits with no version', 'steady.ts', onEdits((answer) => (answer.body = {})), /not JSON with a whole/],
  ['edits with no body', 'steady.ts', onEdits((answer) => (answer.body = undefined)), /not JSON with a whole/],
  ['edits that are refused', 'stress.ts', onEdits((answer) => (answer.status = 401)), /401. Set ADMIN_TOKEN/],
  ['no products', 'steady.ts', onPages((answer) => (answer.status = 404)), /has no generated products/],
  ['no Cache-Status', 'stampede.ts', onPages(({ headers }) => delete headers['cache-status']), /no Cache-Status/],
  ['no Cache-Status', 'example.ts', onPages(({ headers }) => delete headers['cache-status']), /no Cache-Status/],
  ['errors from the start', 'stress.ts', afterSetup((answer) => (answer.status = 503)), /'served_rps'|✗ 'max>20'/],
]) {
  test(`${script} fails on ${fault}, and says why`, async (t) => {
    const { exitCode, all } = await play(script, { BASE_URL: (await fakeShop(t, alter)).url });
    assert.match(all, reason);
    assert.notEqual(exitCode, 0);
  });
}

test('one 503 during the setup does not end the run', async (t) => {
  const shop = await fakeShop(t, (answer, { earlier }) => earlier === 1 && Object.assign(answer, { status: 503 }));
  await play('steady.ts', { BASE_URL: shop.url });
  assert.ok(shop.requests.length > 20);
});

test('a script that reads and never writes has judged nothing, and fails', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'shelflife-test-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const script = `import { CORRECT, readPage } from ${JSON.stringify(inPackage('loadtest/lib/shop.ts'))};
    export const options = { thresholds: CORRECT };
    export default () => readPage(1);`;
  writeFileSync(join(folder, 'reads.ts'), script);
  const { exitCode, all } = await play(join(folder, 'reads.ts'), { BASE_URL: (await fakeShop(t)).url });
  assert.match(all, /thresholds on metrics 'judged_reads'/);
  assert.equal(exitCode, 99);
});

test('it keeps to the generated products, however few there are', async (t) => {
  const withSku = onPages(({ body }, { id }) => (body.variants = id <= 3 ? [{ sku: `SL-${id}-1` }] : []));
  const shop = await fakeShop(t, withSku);
  await play('steady.ts', { BASE_URL: shop.url, RATE: '50' });
  const loaded = shop.requests.filter(({ id, headers }) => id && !headers['shelflife-probe']).map(({ id }) => id);
  assert.equal(Math.max(...loaded), 3);
});
