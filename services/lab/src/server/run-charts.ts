// What Prometheus saw during a run. It is copied into the saved run, which outlives Prometheus's own data.
import { QUERIES, type Query } from '../queries.ts';
import type { Axis, Chart, Curve } from '../report.ts';
import { LOAD_CHART, type SavedRun } from '../run/saved.ts';
import { queryRange } from './prometheus.ts';

const MOST_POINTS = 300;
const MOST_MARKS = 8;

const CHARTS: { title: string; unit: Axis['unit']; measured: Query; predicted?: Query }[] = [
  { title: LOAD_CHART, unit: 'share', measured: QUERIES.load },
  {
    title: 'Hit rate, of everyone’s reads',
    unit: 'share',
    measured: QUERIES.hitRate,
    predicted: QUERIES.predictedHitRate,
  },
  { title: 'Requests a second', unit: 'count', measured: QUERIES.requests },
  { title: 'Time to answer, in the API', unit: 'ms', measured: QUERIES.latencyP99 },
];

export interface Span extends Pick<SavedRun, 'changes'> {
  /** In seconds since 1970: when the run was asked for, and when the one before had cleaned up. */
  asked: number;
  began: number;
}

/**
 * For a run that has just ended. Each point is an average over a window, and the first comes a whole window into the
 * run, so that none shows the traffic before it. A short run gets a short window, and one under 2 s gets no charts.
 */
export async function chartsOf(prometheus: string, { asked, began, changes }: Span): Promise<Chart[]> {
  const lasted = Date.now() / 1000 - began;
  if (lasted < 2) return [];
  const step = Math.ceil(lasted / MOST_POINTS);
  const window = Math.max(step, lasted < 4 ? 2 : lasted < 60 ? 3 : 6);
  const seconds = Math.max(Math.floor(Math.floor(began + lasted) - began - window), 0);
  const marks = changes
    .slice(0, MOST_MARKS)
    .map(({ atSeconds, text }) => ({ x: atSeconds, label: text.split(' ')[0] ?? '' }));

  async function curves({ expr, legend }: Query, unit: Axis['unit'], dashed?: boolean): Promise<Curve[]> {
    const windowed = { legend, expr: expr.replace(/(rate\([^[]*)\[\d+s]/g, `$1[${window}s]`) };
    const factor = unit === 'ms' ? 1000 : 1;
    const since = (time: number): number => Math.round(time - asked);
    return Object.entries(await queryRange(prometheus, windowed, seconds, step))
      .filter(([, points]) => points.some(([, value]) => (unit === 'share' ? value !== null : value)))
      .map(([label, points]) => ({
        label,
        dashed,
        points: points.flatMap(([time, value], n): Curve['points'] => {
          // Prometheus leaves out the moments that it knows nothing of, and a line must not bridge them.
          const gap: Curve['points'] = time - (points[n - 1]?.[0] ?? time) > step ? [[since(time - step), null]] : [];
          return [...gap, [since(time), value === null ? null : Number((value * factor).toPrecision(4))]];
        }),
      }));
  }

  const charts = CHARTS.map(
    async ({ title, unit, measured, predicted }): Promise<Chart> => ({
      title,
      x: { label: 'time since the start', unit: 'seconds' },
      y: { label: title, unit },
      curves: (await Promise.all([curves(measured, unit), predicted ? curves(predicted, unit, true) : []])).flat(),
      marks,
    }),
  );
  return (await Promise.all(charts)).filter((chart) => chart.curves.length > 0);
}
