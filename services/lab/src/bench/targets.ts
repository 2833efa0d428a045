import { MEMORY_PEERS, PEERS, TUNED_PEERS } from './workloads.ts';

export interface Target {
  workload: string;
  what: string;
  target: string;
  ratio: number;
  met: boolean;
}

/** `ours` is held against the best of `rivals`: at least `bound` times its throughput, or at most that times its p99. */
interface Goal {
  figure: 'rps' | 'p99Ms';
  rivals: string[];
  bound: number;
  ours?: string;
}

const MIXED: Goal[] = [
  { figure: 'rps', rivals: PEERS, bound: 2.5 },
  { figure: 'rps', rivals: TUNED_PEERS, bound: 1.3 },
  { figure: 'rps', rivals: ['limit-fastify'], bound: 0.9 },
];

const GOALS: Record<string, Goal[]> = {
  hits: [{ figure: 'rps', rivals: ['limit-fastify'], bound: 0.95 }],
  mixed: [...MIXED, { figure: 'p99Ms', rivals: [...PEERS, ...TUNED_PEERS], bound: 1 }],
  'mixed-wide': MIXED,
  'hot-purchases': [{ figure: 'rps', rivals: ['row-lock'], bound: 3 }],
  'library-memory': [{ figure: 'rps', rivals: MEMORY_PEERS, bound: 3 }],
  'library-redis': [
    { figure: 'rps', rivals: ['bentocache'], bound: 1 },
    { figure: 'rps', rivals: ['shelflife'], bound: 5, ours: 'shelflife-many' },
  ],
};

/** The targets that these results can be held against. */
export function targetsFor(
  workload: string,
  results: Record<string, Partial<Record<Goal['figure'], number>>>,
): Target[] {
  return (GOALS[workload] ?? []).flatMap(({ figure, rivals, bound, ours = 'shelflife' }) => {
    const higherIsBetter = figure === 'rps';
    const ranked = rivals
      .map((name) => ({ name, value: results[name]?.[figure] ?? Number.NaN }))
      .filter(({ value }) => value > 0)
      .sort((a, b) => a.value - b.value);
    const [best, own] = [ranked.at(higherIsBetter ? -1 : 0), results[ours]?.[figure]];
    if (!best || own === undefined) return [];
    const ratio = own / best.value;
    return {
      workload,
      what: `${ours}: ${higherIsBetter ? 'throughput' : 'p99'} against ${best.name}`,
      ratio,
      target: `${higherIsBetter ? '≥' : '≤'} ${bound}x`,
      met: higherIsBetter ? ratio >= bound : ratio <= bound,
    };
  });
}
