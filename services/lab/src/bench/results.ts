import { cpus } from 'node:os';
import { count, percent, quantile, type Report, table, text, toneOf } from '../report.ts';
import { PEERS } from './arena.ts';
import { WORKLOADS, type WorkloadName } from './workloads.ts';

const FIGURES = ['rps', 'p99Ms', 'dbCpuMsPerRequest', 'memoryMb', 'staleShare', 'errors'] as const;
export type Figure = (typeof FIGURES)[number];

/** One value for each round, by workload, contender and figure. */
export type Samples = Record<string, Record<string, Partial<Record<Figure, number[]>>>>;

type Summary = Record<Figure, number> & { spread: Record<Figure, [min: number, max: number]> };

export interface Settings {
  rounds: number;
  seconds: number;
  instances: number;
}

interface Target {
  workload: string;
  what: string;
  target: string;
  ratio: number;
  met: boolean;
}

function summarise(rounds: Samples[string][string]): Summary {
  const each = <T>(reduce: (values: number[]) => T): Record<Figure, T> =>
    Object.fromEntries(FIGURES.map((figure) => [figure, reduce(rounds[figure] ?? [0])])) as Record<Figure, T>;
  return {
    ...each((values) => quantile(values, 0.5)),
    spread: each((values) => [Math.min(...values), Math.max(...values)]),
  };
}

function targetsFor(workload: string, results: Record<string, Summary>): Target[] {
  function against(names: string[], figure: 'rps' | 'dbCpuMsPerRequest', bound: number): Target[] {
    const higherIsBetter = figure === 'rps';
    const rivals = Object.entries(results)
      .filter(([name]) => names.includes(name))
      .sort(([, a], [, b]) => a[figure] - b[figure]);
    const [name, best] = rivals.at(higherIsBetter ? -1 : 0) ?? [];
    if (!best || !results.shelflife) return [];
    const ratio = results.shelflife[figure] / best[figure];
    const what = `${higherIsBetter ? 'throughput' : 'Postgres CPU'} against ${name}`;
    return [
      {
        workload,
        what,
        ratio,
        target: `${higherIsBetter ? '≥' : '≤'} ${bound}x`,
        met: higherIsBetter ? ratio >= bound : ratio <= bound,
      },
    ];
  }

  if (workload === 'hits') return against(['limit-fastify'], 'rps', 0.9);
  const tuned = PEERS.map((peer) => `${peer}-tuned`);
  return [
    ...against(PEERS, 'rps', 2),
    ...against(tuned, 'rps', 1.5),
    ...against([...PEERS, ...tuned], 'dbCpuMsPerRequest', 0.5),
  ];
}

/** A missed speed target is reported. Only a stale read or an error from Shelflife fails the run. */
export function report(samples: Samples, { rounds, seconds, instances }: Settings): Report {
  const summaries = Object.entries(samples).map(([workload, contenders]) => {
    const results = Object.fromEntries(Object.entries(contenders).map(([name, values]) => [name, summarise(values)]));
    return [workload as WorkloadName, results] as const;
  });
  const targets = summaries.flatMap(([workload, results]) => targetsFor(workload, results));
  const ok = summaries.every(
    ([, { shelflife }]) => !shelflife || shelflife.spread.staleShare[1] + shelflife.spread.errors[1] === 0,
  );
  const verdict = ok ? 'Shelflife gave no stale read and no error.' : 'FAIL: Shelflife gave a stale read or an error.';
  const machine = `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;

  const tables = summaries.map(([workload, results]) => {
    const rows = Object.entries(results)
      .sort(([, a], [, b]) => b.rps - a.rps)
      .map(([name, result]) => {
        const cell = (figure: Figure, show: (value: number) => string): string =>
          `${show(result[figure])} (${result.spread[figure].map(show).join('–')})`;
        return [
          name,
          cell('rps', count),
          cell('p99Ms', count),
          cell('dbCpuMsPerRequest', (ms) => count(ms * 1000)),
          cell('memoryMb', count),
          cell('staleShare', (share) => percent(share, 2)),
          count(result.spread.errors[1]),
        ];
      });
    const { products, writeShare } = WORKLOADS[workload];
    const title = `${workload}: Zipf over ${count(products)} products, ${percent(writeShare, 0)} writes. Median (lowest–highest) of ${rounds} rounds`;
    return table(
      ['contender', 'requests/s', 'p99, ms', 'Postgres CPU, µs a request', 'memory, MB', 'stale reads', 'errors'],
      rows,
      title,
    );
  });

  return {
    ok,
    data: { workloads: Object.fromEntries(summaries), targets, machine, rounds, seconds, instances },
    blocks: [
      ...tables,
      table(
        ['workload', 'shelflife', 'target', 'measured', ''],
        targets.map((t) => [t.workload, t.what, t.target, `${t.ratio.toFixed(2)}x`, t.met ? 'met' : 'MISSED']),
        machine,
      ),
      ...(summaries.some(([, results]) => results.shelflife) ? [text(verdict, toneOf(ok))] : []),
    ],
  };
}
