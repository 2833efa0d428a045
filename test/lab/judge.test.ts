import assert from 'node:assert/strict';
import { test } from 'node:test';
import { judge } from '../../services/lab/src/check/judge.ts';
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
