// Judges "whole" and "once" from what clients saw and what the database holds at the end. It knows nothing of the mechanism.
import {
  type ProductHistory,
  type Read,
  type Shown,
  type Violation,
  type ViolationKind,
  versionOf,
  type Write,
} from './history.ts';

type Finding = [kind: ViolationKind, why: string, ...operations: (Read | Write)[]];

export function judge(product: ProductHistory): Violation[] {
  const findings = [...pageContents(product), ...finalState(product)];
  return findings.map(([kind, why, ...operations]) => ({ kind, id: product.id, why, operations }));
}

const acknowledged = (writes: Write[]): Write[] => writes.filter(({ outcome }) => outcome === 'acknowledged');

function* pageContents({ reads, writes, units, final }: ProductHistory): Generator<Finding> {
  const edits = writes.filter(({ kind }) => kind === 'edit' || kind === 'create');
  const byMark = new Map(edits.map((edit) => [edit.mark, edit]));
  const inOrder = acknowledged(edits).sort((a, b) => versionOf(a) - versionOf(b));
  const successor = new Map(inOrder.map((edit, n) => [edit, inOrder[n + 1]]));

  function* inspect(shown: Shown, ...seenBy: Read[]): Generator<Finding> {
    const { version, priceMark, descriptionMark, available, sold, reviewCount, reviewsListed } = shown;
    const edit = byMark.get(priceMark);
    const later = edit && successor.get(edit);
    const stockFits = units === undefined ? available === priceMark : available + sold === units;
    if (available < 0) yield ['oversold', `The stock is ${available}.`, ...seenBy];
    if (priceMark !== descriptionMark || !stockFits || reviewsListed !== Math.min(reviewCount, 5)) {
      yield ['tornPages', 'Its parts come from different states.', ...seenBy];
    } else if (!edit || edit.outcome === 'refused' || (edit.version ?? 0) > version) {
      yield ['tornPages', 'It shows an edit that this version never had.', ...seenBy];
    } else if (later && versionOf(later) <= version) {
      yield [
        'lostWrites',
        `Version ${version} lacks an edit that was acknowledged as version ${later.version}.`,
        later,
        ...seenBy,
      ];
    }
  }

  const firstAt = new Map<number, Read>();
  for (const read of reads) {
    if (!read.shown) continue;
    const first = firstAt.get(read.shown.version);
    if (!first) {
      firstAt.set(read.shown.version, read);
      yield* inspect(read.shown, read);
    } else if (JSON.stringify(first.shown) !== JSON.stringify(read.shown)) {
      yield ['tornPages', 'One version has two contents.', first, read];
    }
  }
  if (final.shown) yield* inspect(final.shown);
}

function* finalState({ writes, units, final }: ProductHistory): Generator<Finding> {
  const holders = new Map<number, Write>();
  for (const write of acknowledged(writes)) {
    const twin = holders.get(versionOf(write));
    if (twin) yield ['lostWrites', 'Two writes were acknowledged as one version.', twin, write];
    holders.set(versionOf(write), write);
    if (write.kind === 'delete' && final.shown) yield ['lostWrites', 'The product is still in the database.', write];
    else if (final.shown && versionOf(write) > final.shown.version)
      yield ['lostWrites', 'The database ends on an older version.', write];
  }
  if (!final.shown) {
    const deleted = writes.some(({ kind, outcome }) => kind === 'delete' && outcome !== 'refused');
    if (!deleted) yield ['lostWrites', 'The product is gone, and nobody deleted it.', ...writes.slice(0, 1)];
    return;
  }

  const rows = new Map<number, number>();
  for (const mark of [...final.reviews, ...final.purchases.map((row) => row.mark)])
    rows.set(mark, (rows.get(mark) ?? 0) + 1);
  for (const write of writes.filter(({ kind }) => kind === 'purchase' || kind === 'review')) {
    const times = rows.get(write.mark) ?? 0;
    const allowed = { acknowledged: [1], refused: [0], unknown: [0, 1] }[write.outcome];
    if (!allowed.includes(times)) yield ['lostWrites', `It is in the database ${times} times.`, write];
  }

  if (units === undefined) return;
  const total = (items: { quantity?: number }[]): number => items.reduce((sum, { quantity = 0 }) => sum + quantity, 0);
  const [promised, recorded] = [total(acknowledged(writes)), total(final.purchases)];
  if (Math.max(promised, recorded) > units)
    yield ['oversold', `${Math.max(promised, recorded)} units were sold, out of ${units}.`];
  if (recorded !== units - final.shown.available) {
    yield [
      'lostWrites',
      `Purchases come to ${recorded} units, but the stock fell by ${units - final.shown.available}.`,
    ];
  }
}
