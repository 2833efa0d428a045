import { type Block, count, percent, type Report, table, text } from '../report.ts';
import { allowanceOf, breachesOf, type Cost, type Phase } from './allowances.ts';
import type { Ledger } from './ledger.ts';
import type { Tally } from './meter.ts';
import { timelineOf } from './timeline.ts';

export interface Findings {
  ledger: Pick<Ledger, 'counts' | 'renames' | 'examples'>;
  costs: Map<Phase, Cost>;
  /** Why the check could not judge all that it was asked to. */
  doubts: string[];
  notRun: Record<string, string>;
  stage: string;
  seed: number;
}

const FEWEST = { reads: 100, writes: 10 };

export function report({ ledger, costs, doubts, notRun, stage, seed }: Findings): Report {
  const { counts, renames, examples } = ledger;
  const violations = counts.staleReads + counts.tornPages + counts.lostWrites + counts.oversold;
  const breaches = [...costs].flatMap(([phase, cost]) => breachesOf(phase, cost));
  const cannotJudge = [...doubts];
  for (const kind of ['reads', 'writes'] as const)
    if (counts[kind] < FEWEST[kind]) cannotJudge.push(`Only ${counts[kind]} ${kind} were answered.`);
  if (renames.api === 0 || renames.sql === 0)
    cannotJudge.push('Renames need to succeed both through the API and in SQL.');

  const faults = [
    violations > 0 && `${count(violations)} violations`,
    breaches.length > 0 && 'less available than promised',
    cannotJudge.length > 0 && 'could not judge',
  ].filter(Boolean);
  const ok = faults.length === 0;
  const setting = `${count(counts.reads + counts.writes)} operations at stage ${stage}, seed ${seed}`;

  return {
    ok,
    conclusion: ok ? `PASS: all four promises held in ${setting}.` : `FAIL: ${faults.join(', and ')}, in ${setting}.`,
    data: {
      ...counts,
      renames,
      breaches,
      cannotJudge,
      faults: [...costs.keys()].filter((phase) => phase !== 'no fault'),
      faultsNotRun: notRun,
      availability: Object.fromEntries([...costs].map(([phase, cost]) => [phase, figuresOf(phase, cost)])),
      stage,
      seed,
    },
    blocks: [
      ...examples.map(timelineOf),
      costTable(costs),
      ...Object.entries(notRun).map(([name, why]) => text(`Not run: ${name} ${why}.`)),
      table(
        ['reads', 'writes', 'stale reads', 'torn pages', 'lost or doubled writes', 'oversold'],
        [Object.values(counts).map(count)],
      ),
      ...[breaches, cannotJudge].filter((lines) => lines.length > 0).map((lines) => text(lines.join('\n'))),
    ],
  };
}

const hitRateOf = ({ hits, requests }: Tally): number => requests && hits / requests;

function figuresOf(phase: Phase, { reads, writes, struck, recoveryMs }: Cost): object {
  const figures = (...tallies: Tally[]): object => ({
    requests: tallies.reduce((sum, { requests }) => sum + requests, 0),
    failed: tallies.reduce((sum, { failed }) => sum + failed, 0),
    slowestMs: Math.ceil(Math.max(...tallies.map(({ slowestMs }) => slowestMs))),
  });
  const allowed = allowanceOf(phase);
  return {
    ...figures(reads, writes, struck.reads, struck.writes),
    reads: { ...figures(reads), hitRate: hitRateOf(reads), allowed: allowed.reads },
    writes: { ...figures(writes), allowed: allowed.writes },
    struckInstance: allowed.strikesInstance && figures(struck.reads, struck.writes),
    recoveryMs: Math.ceil(recoveryMs),
  };
}

function costTable(costs: Map<Phase, Cost>): Block {
  const cells = ({ requests, failed, slowestMs }: Tally): string[] => [
    count(requests),
    count(failed),
    `${count(Math.ceil(slowestMs))} ms`,
  ];
  const rows = [...costs].map(([phase, cost]) => [
    phase,
    ...cells(cost.reads),
    percent(hitRateOf(cost.reads), 0),
    ...cells(cost.writes),
    breachesOf(phase, cost).length === 0 ? 'yes' : 'NO',
  ]);
  const struck = costs.keys().some((phase) => allowanceOf(phase).strikesInstance);
  const head = ['fault', 'reads', 'failed', 'slowest', 'hits', 'writes', 'failed', 'slowest', 'allowed'];
  return table(head, rows, `What each fault cost${struck ? ', without the requests to a struck instance' : ''}`);
}
