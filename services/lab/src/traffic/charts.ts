import type { Chart } from '../report.ts';
import type { Prediction } from './prediction.ts';
import type { Result } from './sweep.ts';
import { duration, sizeOf } from './words.ts';

/** Hit rate against what the cache holds, for each TTL. Where only the TTL varies, against that. */
export function chartsOf({ results, best, writes }: Prediction): Chart[] {
  const ttls = [...new Set(results.map(({ ttlSeconds }) => ttlSeconds))];
  const byTtl = ttls.length === results.length && !ttls.includes(null);
  const xOf = (result: Result): number => (byTtl ? (result.ttlSeconds as number) : Math.max(result.peakEntries, 1));
  const xs = results.map(xOf);
  if (new Set(xs).size < 2) return [];
  const groups = byTtl
    ? [{ label: sizeOf(results[0] as Result), members: results }]
    : ttls.map((ttl) => ({
        label: ttl === null ? 'no TTL' : `${duration(ttl)} TTL`,
        members: results.filter(({ ttlSeconds }) => ttlSeconds === ttl),
      }));

  const chart = (title: string, figure: 'hitRate' | 'hitRateWithRefresh'): Chart => ({
    title,
    x: byTtl ? { label: 'TTL', unit: 'seconds', log: true } : { label: 'entries held', unit: 'count', log: true },
    y: { label: 'hit rate', unit: 'share' },
    curves: [
      ...groups.map(({ label, members }) => ({
        label,
        points: [...new Map(members.map((result) => [xOf(result), result[figure]]))].sort(([a], [b]) => a - b),
      })),
      {
        label: 'best possible',
        dashed: true,
        points: [
          [Math.min(...xs), best[figure]],
          [Math.max(...xs), best[figure]],
        ],
      },
    ],
  });
  if (writes === 0) return [chart('Hit rate', 'hitRate')];
  return [chart('Hit rate with delete on write', 'hitRate'), chart('Hit rate with refresh', 'hitRateWithRefresh')];
}
