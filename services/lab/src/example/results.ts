import { CLAIM } from '../../../../loadtest/lib/model.ts';
import { STAGES, type Stage } from '../../../api/src/switches/switches.ts';
import { count, percent, type Report, table, text } from '../report.ts';
import type { Offered } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { cannotGenerate } from './calibrate.ts';
import type { Measured, Metered } from './measure.ts';
import { predictFor } from './predict.ts';
import { judgeStage, showPart } from './verdict.ts';

export interface Results {
  quick: boolean;
  ttlSeconds: number;
  offered: Offered;
  baselineRuns: number;
  /** The stages that were measured whole. */
  whole: Map<Stage, Measured>;
  /** The stage that a Stop cut short. */
  part?: [Stage, Metered];
}

export function report(stack: Stack, { quick, ttlSeconds, offered, baselineRuns, whole, part }: Results): Report {
  const predicted = (stage: Stage): number => predictFor(offered, { ...STAGES[stage], ttlSeconds });
  const cachedLoad = whole.get('cached')?.primaryLoad;
  const findings = [
    ...[...whole].flatMap(([stage, measured]) => judgeStage(stage, measured, predicted(stage), quick, cachedLoad)),
    ...(part ? showPart(...part, predicted(part[0])) : []),
  ];
  const missed = findings.filter(({ ok }) => ok === false).map(({ stage, figure }) => `${stage} ${figure}`);
  const budget = stack.settings.DB_CPU_BUDGET;
  const rows = findings.map((finding, n) => [
    findings[n - 1]?.stage === finding.stage ? '' : finding.stage,
    finding.figure,
    finding.claimed,
    finding.predicted,
    finding.measured,
    finding.ok === undefined ? '' : finding.ok ? 'met' : 'MISSED',
  ]);
  const dropped = whole.values().some(({ droppedIterations }) => droppedIterations > 0);

  return {
    ok: missed.length === 0,
    conclusion: missed.length === 0 ? 'PASS: every claim was met.' : `FAIL: ${missed.join('; ')}.`,
    data: {
      stages: Object.fromEntries(
        [...whole, ...(part ? [part] : [])].map(([stage, figures]) => [
          stage,
          { ...figures, predictedHitRate: predicted(stage), whole: whole.has(stage) },
        ]),
      ),
      predictedHitRate: predicted('cached'),
      ttlSeconds,
      rate: offered.rate,
      activeProducts: offered.active,
      dbCpuBudget: budget,
      baselineRuns,
    },
    blocks: [
      table(
        ['stage', 'figure', 'claimed', 'predicted', 'measured', ''],
        rows,
        `The worked example, with a ${ttlSeconds} s TTL`,
      ),
      ...(part
        ? [text(`Stage ${part[0]} was measured for only ${count(part[1].seconds)} s, so it is not judged.`)]
        : []),
      text(
        `Load is Postgres's CPU time over a budget of ${budget} cores; the budget is a denominator, not a limit. ` +
          `The rate, ${count(offered.rate)} requests/s, was calibrated to put baseline at ${percent(CLAIM.loadBefore, 0)}. ` +
          `The ${count(offered.active)} active products were chosen for the model to predict ${percent(predicted('cached'))} hits: ` +
          'the hit rate tests the model, and the fall in load is a free result. ' +
          'After baseline, search moves to the replica: "primary + replica" counts that work too.',
      ),
      ...(dropped ? [text(cannotGenerate(stack, offered), 'bad')] : []),
    ],
  };
}
