// How a run is drawn and compared. These need no stack.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import which from 'which';
import { drawReport } from '../../services/lab/src/cli/draw.ts';
import { plain } from '../../services/lab/src/cli/plain.ts';
import { comparisonPage, runPage } from '../../services/lab/src/html/page.ts';
import { table, text } from '../../services/lab/src/report.ts';
import { compare } from '../../services/lab/src/run/compare.ts';
import { describe } from '../../services/lab/src/run/describe.ts';
import { ending, STOPPED } from '../../services/lab/src/run/ending.ts';

/** A run with `words` in every place that text can go. */
function runWith(words: string, data = {}) {
  const axis = { label: words, unit: 'count' };
  const points = [1, 10, 100, 1000].map((x) => [x, x === 100 ? null : x]);
  const chart = { title: words, x: { ...axis, log: true }, y: axis, curves: [{ label: words, points }] };
  const wide = ['baseline', 'errors, dropped, stale', '90% ± 4', '1,234,567', '88.8%', 'MISSED'];
  const blocks = [
    text(words),
    table([words, 'b'], [[words, '1,234,567']], words),
    table(['stage', words, 'claimed', 'predicted', 'measured', ''], [wide]),
    { kind: 'timeline', title: words, steps: [{ actor: words, text: words }] },
    { kind: 'bars', title: words, bars: [{ label: words, value: 1, text: words }] },
    { kind: 'code', title: words, source: words },
  ];
  return {
    ...{ id: '270104-161530-a3f', kind: 'lesson', name: words, startedAt: '2027-01-04T16:15:30.000Z', seconds: 3 },
    ...{ outcome: 'passed', ok: true, conclusion: words, stage: 'cached', replacedBy: null, switches: null },
    inputs: { keys: words },
    changes: [],
    report: { ok: true, conclusion: words, blocks, data },
    charts: [{ ...chart, marks: [{ x: 10, label: 'stage=tuned' }] }],
  };
}

test('a terminal is sent no control sequence, and JSON keeps its meaning', () => {
  const words = '\u001b[2J\u009b31m\u0007\r\u202e茶👩‍💻';
  const drawn = drawReport(describe(runWith(words)));
  assert.doesNotMatch(drawn, /[^\P{Cc}\n]|\u202e/u);
  assert.match(drawn, /\\u001b\[2J.*茶👩‍💻/u);
  assert.equal(JSON.parse(plain(JSON.stringify(words))), words);
});

test('a stopped run keeps its figures but not its verdict, and a spoiled one keeps neither', () => {
  const figures = table(['reads'], [['7']]);
  const report = { ok: true, conclusion: 'PASS', blocks: [figures, text('PASS', 'good')], data: { reads: 7 } };
  const stopped = ending('id', report, STOPPED).report;
  assert.deepEqual([stopped.ok, stopped.blocks, stopped.data.reads], [false, [figures], 7]);
  const spoiled = ending('id', report, { outcome: 'spoiled', reason: 'Why.' }).report;
  assert.deepEqual([spoiled.blocks, spoiled.data], [[], { id: 'id', outcome: 'spoiled', error: 'Why.' }]);
  assert.doesNotMatch(JSON.stringify([stopped, spoiled]), /PASS/);
});

test('a figure takes its unit from its own name, and not from the group that holds it', () => {
  const reads = { requests: 6222, slowestMs: 137, hitRate: 0.843 };
  const run = runWith('a', { availability: { frozen: { reads } }, spread: { staleShare: [0.01, 0.25] } });
  const { rows } = compare(run, run).blocks.find(({ title }) => title === 'Figures');
  assert.deepEqual(
    rows.map(([, value]) => value),
    ['6,222', '137 ms', '84.3%', '1.0%', '25.0%'],
  );
});

test('a comparison pairs figures by name, wherever they are, and says what is unlike', () => {
  const [slow, failed] = [
    { metric: 'slow', value: 200 },
    { metric: 'failed', value: 0 },
  ];
  const a = runWith('a', { stages: { cached: { hitRate: 0.92, p99Ms: 20 } }, thresholds: [slow, failed] });
  const b = runWith('b', { stages: { cached: { hitRate: 0.96, p99Ms: 5 } }, thresholds: [{ ...failed, value: 3 }] });
  const { blocks } = compare(a, { ...b, outcome: 'stopped' });
  assert.deepEqual(blocks.find(({ title }) => title === 'Figures').rows, [
    ['cached: hit rate', '92.0%', '96.0%', '+4.0 points'],
    ['cached: p99', '20 ms', '5 ms', '−75.0%'],
    ['thresholds: slow', '200', '-', ''],
    ['thresholds: failed', '0', '3', '+3'],
  ]);
  assert.match(`${blocks[0].text} ${blocks[1].text}`, /different things.*B is not a whole run/);
});

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => which.sync(name, { nothrow: true }))
  .find(Boolean);
const skip = !executablePath && !process.env.CI && 'no Chromium on PATH';

test('the HTML opens offline, fits 390 px, puts the verdict first and keeps text as text', { skip }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'shelflife-test-'));
  const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
  t.after(() => browser.close().then(() => rmSync(folder, { recursive: true })));
  const page = await browser.newPage({ viewport: { width: 390, height: 700 }, offline: true });
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));

  const words = `"></title></style><img src=x>&amp; 茶 ${'W'.repeat(60)}`;
  const run = runWith(words, { reads: 1_234_567 });
  const pages = { run: runPage(run), comparison: comparisonPage({ a: run, b: run, report: compare(run, run) }) };
  for (const [name, source] of Object.entries(pages)) {
    const file = pathToFileURL(join(folder, `${name}.html`));
    writeFileSync(file, source);
    await page.goto(file.href);
    assert.deepEqual(requests.splice(0), [file.href]);
    assert.equal(await page.locator('img, script').count(), 0);
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 390);
    assert.equal(await page.locator('figcaption').textContent(), words);
    assert.ok((await page.locator('svg').boundingBox()).width > 250);
    if (name === 'run') assert.equal(await page.locator('main > :first-child').textContent(), words);
  }
});
