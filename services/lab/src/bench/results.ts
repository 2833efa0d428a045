import { cpus } from 'node:os';
import { type Block, count, percent, quantile, type Report, table } from '../report.ts';
import { targetsFor } from './targets.ts';
import { OWN_SWITCHES, WORKLOADS } from './workloads.ts';

const COLUMNS = {
  rps: ['a second', count],
  p99Ms: ['p99, ms', (ms) => ms.toFixed(1)],
  dbCpuMsPerRequest: ['Postgres CPU, µs a request', (ms) => count(ms * 1000)],
  memoryMb: ['memory, MB', count],
  staleShare: ['stale reads', (share) => percent(share, 3)],
  probedReads: ['of', count],
  errors: ['errors', count],
} satisfies Record<string, [heading: string, show: (value: number) => string]>;

type Figure = keyof typeof COLUMNS;
export type Figures = Partial<Record<Figure, number>>;
const FIGURES = Object.keys(COLUMNS) as Figure[];

/** Each measurement, by workload and contender. */
export type Samples = Record<string, Record<string, Figures[]>>;

/** Medians. A figure that was not measured is left out. */
type Summary = Figures & { spread: Partial<Record<Figure, [min: number, max: number]>> };

export interface Settings {
  rounds: number;
  seconds: number;
  instances: number;
}

function summarise(measurements: Figures[]): Summary {
  const summary: Summary = { spread: {} };
  for (const figure of FIGURES) {
    const values = measurements.flatMap((figures) => figures[figure] ?? []);
    if (values.length === 0) continue;
    summary[figure] = quantile(values, 0.5);
    summary.spread[figure] = [Math.min(...values), Math.max(...values)];
  }
  return summary;
}

function tableOf(workload: string, results: Record<string, Summary>, rounds: number): Block {
  const shown = FIGURES.filter((figure) => Object.values(results).some((result) => figure in result));
  const cell = (result: Summary, figure: Figure): string => {
    const show: (value: number) => string = COLUMNS[figure][1];
    const [median, [low, high] = []] = [result[figure], result.spread[figure]?.map(show)];
    return median === undefined ? '' : `${show(median)}${low === high ? '' : ` (${low}–${high})`}`;
  };
  return table(
    ['contender', ...shown.map((figure) => COLUMNS[figure][0])],
    Object.entries(results)
      .sort(([, a], [, b]) => (b.rps ?? 0) - (a.rps ?? 0))
      .map(([name, result]) => [name, ...shown.map((figure) => cell(result, figure))]),
    `${workload}: ${WORKLOADS[workload]?.about}. Median (lowest–highest) of ${rounds} rounds`,
  );
}

/** A missed speed target is reported. Only a stale read or an error from Shelflife fails the run. */
export function report(samples: Samples, { rounds, seconds, instances }: Settings): Report {
  const summaries = Object.entries(samples).flatMap(([workload, contenders]) => {
    const measured = Object.entries(contenders).filter(([, measurements]) => measurements.length > 0);
    const results = Object.fromEntries(measured.map(([name, measurements]) => [name, summarise(measurements)]));
    return measured.length > 0 ? [[workload, results] as const] : [];
  });
  const targets = summaries.flatMap(([workload, results]) => targetsFor(workload, results));
  const own = summaries.flatMap(([, results]) => Object.keys(OWN_SWITCHES).flatMap((name) => results[name] ?? []));
  const ok = own.every(({ spread }) => !spread.staleShare?.[1] && !spread.errors?.[1]);
  const probed = own.reduce((sum, { probedReads = 0 }) => sum + probedReads, 0);
  const fresh = probed > 0 ? ` Shelflife gave no error, and no stale read in ${count(probed)}.` : '';
  const machine = `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;

  return {
    ok,
    conclusion: ok
      ? `${targets.filter(({ met }) => met).length} of ${targets.length} targets were met.${fresh}`
      : 'FAIL: Shelflife gave a stale read or an error.',
    data: { workloads: Object.fromEntries(summaries), targets, machine, rounds, seconds, instances },
    blocks: [
      ...summaries.map(([workload, results]) => tableOf(workload, results, rounds)),
      table(
        ['workload', 'ratio', 'target', 'measured', ''],
        targets.map((t) => [t.workload, t.what, t.target, `${t.ratio.toFixed(2)}x`, t.met ? 'met' : 'MISSED']),
        machine,
      ),
    ],
  };
}
