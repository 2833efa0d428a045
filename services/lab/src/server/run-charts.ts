// What Prometheus saw during a run. It is copied into the saved run, which outlives Prometheus's own data.
import { QUERIES, type Query } from '../queries.ts';
import type { Axis, Chart, Curve } from '../report.ts';
import type { SavedRun } from '../run/saved.ts';
import { queryRange } from './prometheus.ts';

const LEAD_IN_SECONDS = 5;
const MOST_POINTS = 300;
const MOST_MARKS = 8;

const CHARTS: { title: string; unit: Axis['unit']; measured: Query; predicted?: Query }[] = [
  { title: 'Database load', unit: 'share', measured: QUERIES.load },
  {
    title: 'Hit rate, of everyone’s reads',
    unit: 'share',
    measured: QUERIES.hitRate,
    predicted: QUERIES.predictedHitRate,
  },
  { title: 'Requests a second', unit: 'count', measured: QUERIES.requests },
  { title: 'Time to answer, in the API', unit: 'ms', measured: QUERIES.latencyP99 },
];

/** For a run that has just ended. */
export async function chartsOf(prometheus: string, startMs: number, changes: SavedRun['changes']): Promise<Chart[]> {
  const start = Math.round(startMs / 1000);
  const seconds = Math.floor(Date.now() / 1000) - start + LEAD_IN_SECONDS;
  const step = Math.ceil(seconds / MOST_POINTS);
  const marks = changes
    .slice(0, MOST_MARKS - 1)
    .map(({ atSeconds, text }) => ({ x: atSeconds, label: text.split(' ')[0] ?? '' }));

  async function curves(query: Query, unit: Axis['unit'], dashed?: boolean): Promise<Curve[]> {
    const factor = unit === 'ms' ? 1000 : 1;
    return Object.entries(await queryRange(prometheus, query, seconds, step))
      .filter(([, points]) => points.some(([, value]) => (unit === 'share' ? value !== null : value)))
      .map(([label, points]) => ({
        label,
        dashed,
        points: points.flatMap(([time, value], n): Curve['points'] => [
          // Prometheus leaves out the moments that it knows nothing of, and a line must not bridge them.
          ...(time - (points[n - 1]?.[0] ?? time) > step ? [[time - step - start, null] as [number, null]] : []),
          [time - start, value === null ? null : Number((value * factor).toPrecision(4))],
        ]),
      }));
  }

  const charts = CHARTS.map(
    async ({ title, unit, measured, predicted }): Promise<Chart> => ({
      title,
      x: { label: 'time since the start', unit: 'seconds' },
      y: { label: title, unit },
      curves: (await Promise.all([curves(measured, unit), predicted ? curves(predicted, unit, true) : []])).flat(),
      marks: [{ x: 0, label: 'start' }, ...marks],
    }),
  );
  return (await Promise.all(charts)).filter((chart) => chart.curves.length > 0);
}
