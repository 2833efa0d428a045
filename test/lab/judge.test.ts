import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { breachesOf } from '../../services/lab/src/check/allowances.ts';
import { Freshness } from '../../services/lab/src/check/freshness.ts';
import { judge as judgeContents } from '../../services/lab/src/check/judge.ts';
import { Ledger } from '../../services/lab/src/check/ledger.ts';
import { MeteredClient, noTallies } from '../../services/lab/src/check/meter.ts';
import { report } from '../../services/lab/src/check/report.ts';
import { timelineOf } from '../../services/lab/src/check/timeline.ts';

const page = (version, mark, more = {}) => ({
  version,
  priceMark: mark,
  descriptionMark: mark,
  available: mark,
  sold: 0,
  reviewCount: 0,
  reviewsListed: 0,
  ...more,
});
const read = (start, shown) => ({ id: 1, via: 'api-2', start, end: start + 1, shown });
const write = (kind, mark, version, more = {}) => ({
  id: 1,
  via: 'api-1',
  kind,
  mark,
  version,
  start: 10,
  end: 20,
  outcome: 'acknowledged',
  ...more,
});
const CREATE = write('create', 1, 1, { start: 0, end: 1 });
const EDIT = write('edit', 2, 2);
const BUY = write('purchase', 2, 2, { quantity: 1 });
const ROW = { mark: 2, quantity: 1 };
const history = (writes, reads, shown, final = {}, units = undefined) => ({
  id: 1,
  units,
  writes: [CREATE, ...writes],
  reads,
  final: { shown, purchases: [], reviews: [], ...final },
});
const sale = (writes, purchases, available, units = 2) =>
  history(writes, [], page(9, 1, { available, sold: units - available }), { purchases }, units);

function after(writes) {
  const freshness = new Freshness();
  for (const write of writes) {
    freshness.sent(write);
    if (write.outcome === 'acknowledged') freshness.acknowledged(write);
  }
  return freshness;
}

function judge(product) {
  const freshness = after(product.writes);
  return [...product.reads.flatMap((read) => freshness.read(read, []) ?? []), ...judgeContents(product)];
}

for (const [name, expected, recorded] of [
  ['an old read during the write', [], history([EDIT], [read(15, page(1, 1)), read(16, page(2, 2))], page(2, 2))],
  ['an old read after the write', ['staleReads'], history([EDIT], [read(21, page(1, 1))], page(2, 2))],
  ['an old read within a second of SQL', [], history([{ ...EDIT, via: 'SQL' }], [read(1019, page(1, 1))], page(2, 2))],
  [
    'an old read later than that',
    ['staleReads'],
    history([{ ...EDIT, via: 'SQL' }], [read(1021, page(1, 1))], page(2, 2)),
  ],
  ['a 404 after the create', ['staleReads'], history([], [read(5, null)], page(1, 1))],
  ['a 404 during the delete', [], history([write('delete', 2)], [read(15, null)], null)],
  ['a page after the delete', ['staleReads'], history([write('delete', 2)], [read(21, page(1, 1))], null)],
  [
    'an unanswered edit that happened',
    [],
    history(
      [write('edit', 2, undefined, { outcome: 'unknown' })],
      [read(21, page(1, 1)), read(30, page(2, 2))],
      page(2, 2),
    ),
  ],
  [
    'a new price with the old stock',
    ['tornPages'],
    history([EDIT], [read(15, page(2, 2, { available: 1 }))], page(2, 2)),
  ],
  ['new content under the old version', ['tornPages'], history([EDIT], [read(15, page(1, 2))], page(2, 2))],
  [
    'one version with two contents',
    ['tornPages'],
    history([], [read(2, page(1, 1)), read(4, page(1, 1, { reviewCount: 1, reviewsListed: 1 }))], page(1, 1)),
  ],
  ['an edit missing at the end', ['lostWrites'], history([EDIT], [], page(2, 1))],
  ['two edits as one version', ['lostWrites'], history([EDIT, write('edit', 3, 2)], [], page(2, 3))],
  ['a product that vanished', ['lostWrites'], history([], [], null)],
  ['a review that is missing', ['lostWrites'], history([write('review', 2, 2)], [], page(2, 1))],
  ['a purchase applied once', [], sale([BUY], [ROW], 1)],
  ['a purchase applied twice', ['lostWrites'], sale([BUY], [ROW, ROW], 0)],
  ['a refused purchase that was applied', ['lostWrites'], sale([{ ...BUY, outcome: 'refused' }], [ROW], 1)],
  [
    'two sales of one unit',
    ['oversold', 'lostWrites'],
    sale([BUY, { ...BUY, mark: 3, version: 3 }], [ROW, { ...ROW, mark: 3 }], 0, 1),
  ],
]) {
  test(`${name}: ${expected.join(', ') || 'allowed'}`, () =>
    assert.deepEqual(
      judge(recorded).map(({ kind }) => kind),
      expected,
    ));
}

test('a violation prints as a timeline, in time order', () => {
  const { steps } = timelineOf(judge(history([EDIT], [read(21, page(1, 1))], page(2, 2)))[0]);
  assert.deepEqual(
    steps.slice(1, 3).map(({ text }) => text),
    ['+10.0 ms  edit acknowledged as version 2', '+11.0 ms  read sent'],
  );
});

const rename = (mark, renames, more) => write('rename', mark, undefined, { id: 0, via: 'SQL', renames, ...more });
const related = (mark, version, more) => write('edit', mark, version, { id: 2, renames: ['product 2'], ...more });
const LABELS = ['brand 7', 'category 8'];
const EARLY = { start: -2000, end: -1999 };
const FIRST_NAMES = [rename(3, LABELS, EARLY), related(4, 1, EARLY)];
const RENAMED = rename(5, LABELS);

for (const [name, expected, writes, start, names] of [
  ['an old brand within a second of SQL', undefined, [RENAMED], 1019, {}],
  ['an old brand later than that', 'staleReads', [RENAMED], 1021, {}],
  ['new names under the same version', undefined, [RENAMED], 1021, { 'brand 7': 5, 'category 8': 5 }],
  ['a new brand with the old category', 'tornPages', [RENAMED], 30, { 'brand 7': 5 }],
  ['an empty breadcrumb', 'tornPages', [], 30, { 'category 8': undefined }],
  ['a name that was never given', 'tornPages', [], 30, { 'product 2': 99 }],
  ['a name that was refused', 'tornPages', [related(6, 2, { outcome: 'refused' })], 30, { 'product 2': 6 }],
  ['a related product that is missing', 'staleReads', [], 30, { 'product 2': undefined }],
  ['an old related name during the rename', undefined, [related(6, 2)], 15, {}],
  ['an old related name just after it', 'staleReads', [related(6, 2)], 21, {}],
  ['a lower mark that committed later', undefined, [related(6, 3), related(7, 2)], 21, { 'product 2': 6 }],
  ['a higher mark that committed earlier', 'staleReads', [related(6, 3), related(7, 2)], 21, { 'product 2': 7 }],
  [
    'an unanswered rename',
    undefined,
    [related(6, undefined, { outcome: 'unknown' }), related(7, 2)],
    21,
    { 'product 2': 6 },
  ],
]) {
  test(`${name}: ${expected ?? 'allowed'}`, () => {
    const freshness = after([...FIRST_NAMES, ...writes]);
    const shown = JSON.parse(JSON.stringify({ 'brand 7': 3, 'category 8': 3, 'product 2': 4, ...names }));
    assert.equal(
      freshness.read({ ...read(start, page(1, 1)), names: shown }, [...LABELS, 'product 2'])?.kind,
      expected,
    );
  });
}

test('the ledger keeps one read of each content, and counts an answer that is not the page as torn', () => {
  const ledger = new Ledger();
  const product = ledger.created(ledger.begin('create', 'api-1'), 1);
  const body = (brand, id = 1) =>
    JSON.stringify({
      ...{ id, version: 1, priceCents: 1, description: '1', stock: { available: 1, sold: 0 }, rating: { count: 0 } },
      ...{ reviews: [], brand: { id: 1, name: brand }, breadcrumb: [], related: [] },
    });
  for (let n = 0; n < 1000; n++) ledger.read(product, 'api-1', performance.now(), body(`Brand ${n}`));
  assert.deepEqual([product.reads.length, ledger.counts.reads, ledger.counts.tornPages], [1, 1000, 0]);
  for (const wrong of ['<html>', '{"id":1}', body('Brand', 2)]) ledger.read(product, 'api-1', performance.now(), wrong);
  assert.equal(ledger.counts.tornPages, 3);
});

function cost(kind = 'reads', figures = {}, recoveryMs = 0) {
  const tallies = noTallies();
  Object.assign(tallies[kind], { requests: 1000, ...figures });
  return { ...tallies, struck: noTallies(), recoveryMs };
}

for (const [phase, spent, breach] of [
  ['no fault', cost('reads', { failed: 1 }), /1 of 1,000 reads failed/],
  ['redis-slow', cost('writes', { failed: 1 }), /1 of 1,000 writes failed/],
  ['replica-killed', cost('reads', { slowestMs: 2000 })],
  ['replica-killed', cost('reads', { slowestMs: 2001 }), /reads took 2,001 ms/],
  ['instance-frozen', cost('reads', { failed: 1 }), /reads failed/],
  ['bulk-update', cost('writes', { failed: 1000, slowestMs: 4000 })],
  ['bulk-update', cost('writes', { slowestMs: 5001 }), /writes took 5,001 ms/],
  ['bulk-update', cost('reads', { failed: 1 }), /reads failed/],
  ['primary-read-only', cost('writes', { failed: 9, errors: { 500: 9 } }), /9 got 500/],
  ['backend-killed', cost('reads', { failed: 1000 })],
  ['backend-killed', cost('reads', {}, 5001), /still failed 5 s after/],
]) {
  test(`availability under ${phase}: ${breach?.source ?? 'allowed'}`, () =>
    assert.match(breachesOf(phase, spent).join(), breach ?? /^$/));
}

test('the meter counts any answer that a request cannot have earned as a failure', async (t) => {
  const server = createServer((request, response) => {
    if (request.url === '/0') return void request.destroy();
    response.writeHead(Number(request.url.slice(1)), { 'cache-status': request.url === '/200' ? 'a; hit' : 'a' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const client = new MeteredClient(`http://127.0.0.1:${server.address().port}`);
  for (const status of [200, 404, 401, 500, 503, 0]) client.send('GET', `/${status}`).catch(() => {});
  client.send('POST', '/409');
  await client.drained();
  const { reads, writes } = client.tallies;
  assert.deepEqual(reads, { ...reads, requests: 6, failed: 4, hits: 1, errors: { 401: 1, 500: 1, 'no answer': 1 } });
  assert.deepEqual([writes.requests, writes.failed], [1, 0]);
});

test('a check passes only if it found nothing, stayed available and could judge', () => {
  const verdict = ({ counts = {}, renames = { api: 1, sql: 1 }, spent = cost(), doubts = [] }) => {
    const all = { reads: 100, writes: 10, staleReads: 0, tornPages: 0, lostWrites: 0, oversold: 0, ...counts };
    const ledger = { counts: all, renames, examples: [] };
    const { ok, conclusion } = report({
      ledger,
      costs: new Map([['redis-killed', spent]]),
      doubts,
      notRun: {},
      stage: 'cached',
      seed: 1,
    });
    return ok || conclusion;
  };
  assert.equal(verdict({}), true);
  assert.match(verdict({ counts: { oversold: 1 } }), /1 violation/);
  assert.match(verdict({ spent: cost('reads', { failed: 900 }) }), /less available/);
  for (const little of [
    { counts: { reads: 99 } },
    { counts: { writes: 9 } },
    { renames: { api: 0, sql: 1 } },
    { doubts: ['Why.'] },
  ])
    assert.match(verdict(little), /could not judge/);
});
