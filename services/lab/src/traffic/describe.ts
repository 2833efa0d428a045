import { type Block, count, type Report, table, text } from '../report.ts';
import { chartsOf } from './charts.ts';
import type { ColdStart, Prediction } from './prediction.ts';
import type { Result } from './sweep.ts';
import type { Missing, Remark } from './trace.ts';
import { duration, memory, pairOf, share, sizeOf, some } from './words.ts';

const FATES: Record<Remark['kind'], string> = {
  skipped: 'skipped',
  ignored: 'left out',
  outOfOrder: 'out of order, and replayed by time',
};

const WITHOUT: Record<Missing, string> = {
  time: 'With no times, no TTL applies, unless --rate N spaces the requests evenly.',
  method: 'With no methods, every request is a read.',
  status: 'With no statuses, every request succeeded.',
  bytes: 'With no sizes, memory is counted in entries.',
};

const LONG_TABLE = 12;
const LONG_TTL_SECONDS = 300;
const LONG_TTL =
  'A long TTL is safe only if every change drops its copies. If some do not, give the most that you can bear as --ttl.';

export const remarkBlocks = (remarks: Remark[]): Block[] =>
  remarks.map(({ kind, reason, count: lines, example }) => ({
    kind: 'code',
    title: `${some(lines, 'line')} ${FATES[kind]}. Line ${count(example.line)} of ${example.file} ${reason}:`,
    source: example.text,
  }));

export function describe(prediction: Prediction): Report {
  const { reads, writes, keys, seconds, results, best, recommended, routes, missing } = prediction;
  const hint = `If the log has such a field, name it: ${missing.map((field) => `--${field}-field`).join(', ')}.`;
  const over =
    seconds === null ? '' : `, over ${seconds > 7200 ? `${(seconds / 3600).toFixed(1)} h` : `${count(seconds)} s`}`;
  const ceiling =
    writes > 0
      ? `${share(best.hitRateWithRefresh)} with refresh, or ${share(best.hitRate)} with delete on write`
      : share(best.hitRate);

  return {
    ok: true,
    data: prediction,
    conclusion: `${results.length > 1 ? 'Recommended:' : 'With'} ${pairOf(recommended)}. ${recommended.reason}`,
    charts: chartsOf(prediction),
    blocks: [
      text(`${some(reads, 'read')} of ${some(keys, 'key')}, and ${some(writes, 'write')}${over}.`),
      ...remarkBlocks(prediction.remarks),
      ...(missing.length > 0 ? [text(`${missing.map((field) => WITHOUT[field]).join(' ')} ${hint}`)] : []),
      table(['TTL', 'size', 'hit rate', 'with refresh', 'reads saved', 'peak entries', 'peak memory'], rowsOf(results)),
      text(`The best that any cache could do on this log is ${ceiling}: the first read of each key has to miss.`),
      table(
        ['route', 'keys', 'reads', 'reads saved', 'hit rate'],
        routes.map((r) => [
          r.pattern,
          count(r.keys),
          count(r.reads),
          count(r.readsSaved),
          share(r.readsSaved / r.reads),
        ]),
        `The routes that gain most, with ${pairOf(recommended)}`,
      ),
      text(coldStartOf(prediction.coldStart, reads)),
      ...((recommended.ttlSeconds ?? 0) > LONG_TTL_SECONDS ? [text(LONG_TTL)] : []),
    ],
  };
}

/** In a long table, a run of sizes that all give the same figures is one row. */
function rowsOf(results: Result[]): string[][] {
  const figures = (result: Result): string[] => [
    share(result.hitRate),
    share(result.hitRateWithRefresh),
    count(result.readsSaved),
    count(result.peakEntries),
    result.peakBytes === null ? '-' : memory(result.peakBytes),
  ];
  const isRoomy = (result: Result): boolean =>
    results.length > LONG_TABLE &&
    results.some(
      (other) =>
        other.cacheSize === null &&
        other.ttlSeconds === result.ttlSeconds &&
        figures(other).join() === figures(result).join(),
    );
  const smallestRoomy = (ttl: number | null): Result | undefined =>
    results
      .filter((result) => result.ttlSeconds === ttl && isRoomy(result))
      .sort((a, b) => (a.cacheSize ?? Infinity) - (b.cacheSize ?? Infinity))[0];

  return results
    .filter((result) => !isRoomy(result) || result === smallestRoomy(result.ttlSeconds))
    .map((result) => [
      result.ttlSeconds === null ? 'none' : duration(result.ttlSeconds),
      sizeOf(result) + (isRoomy(result) && result.cacheSize !== null ? ' or more' : ''),
      ...figures(result),
    ]);
}

function coldStartOf({ reads, hitRate, hitRateAfter, extraMisses, warmedUp }: ColdStart, allReads: number): string {
  const cost =
    extraMisses > 0
      ? `about ${some(extraMisses, 'miss', 'misses')}, or ${((100 * extraMisses) / allReads).toFixed(2)} points`
      : 'nothing that shows';
  return (
    `The cold start costs ${cost}: the first ${some(reads, 'read')} hit ${share(hitRate)}, and the rest ${share(hitRateAfter)}.` +
    (warmedUp ? '' : ' The cache was still filling half-way through, so a longer log may do better.')
  );
}
