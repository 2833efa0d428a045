import { CLAIM } from '../../../../loadtest/lib/model.ts';
import { STAGE_NAMES, STAGES, type Stage } from '../../../api/src/switches/switches.ts';
import { count, percent, type Report, table, text, toneOf } from '../report.ts';
import type { Offered, Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { Calibration, cannotGenerate } from './calibrate.ts';
import { type Measured, measure, type Window } from './measure.ts';
import { predictFor } from './predict.ts';
import { judgeStage, LOAD_TOLERANCE } from './verdict.ts';

export interface ExampleOptions {
  quick?: boolean;
  stages?: Stage[];
}

export const QUICK_TTL_SECONDS = CLAIM.ttlSeconds / 10;
const MAX_BASELINE_RUNS = 4;

/** Runs each stage at the one arrival rate that puts `baseline` at the claimed load. */
export function example(
  stack: Stack,
  run: Run,
  { quick = false, stages = [...STAGE_NAMES] }: ExampleOptions,
): Promise<Report> {
  const ttlSeconds = quick ? QUICK_TTL_SECONDS : CLAIM.ttlSeconds;
  const order = STAGE_NAMES.filter((stage) => stages.includes(stage));
  // A cache overshoots until its first copies expire, so it warms for one TTL and is measured over the next.
  const windowOf = (stage: Stage): Window =>
    stage === 'baseline'
      ? { warmSeconds: 2, seconds: quick ? 8 : 60 }
      : { warmSeconds: ttlSeconds, seconds: ttlSeconds };
  const secondsFrom = (index: number): number =>
    order
      .slice(index)
      .map(windowOf)
      .reduce((total, { warmSeconds, seconds }) => total + warmSeconds + seconds + 1, 0);

  return stack.restoringSwitches(async () => {
    await stack.set({ stage: 'baseline', ttlSeconds });
    const calibration = new Calibration(stack, run, ttlSeconds);
    let offered = await calibration.find(secondsFrom(0));
    let baselineRuns = 0;

    async function runStage(stage: Stage): Promise<Measured> {
      const window = windowOf(stage);
      await stack.set({ stage });
      run.say(
        `Stage ${stage} at ${count(offered.rate)} requests/s with a ${ttlSeconds} s TTL: ${window.warmSeconds} s to warm up, then ${window.seconds} s measured.`,
        secondsFrom(order.indexOf(stage)),
      );
      const measured = await measure(stack, run, offered, window);
      if (stage !== 'baseline') return measured;

      // The load of `baseline` is the example's premise. If the rate is off, correct it before going on.
      const onTarget = Math.abs(measured.primaryLoad - CLAIM.loadBefore) <= LOAD_TOLERANCE;
      if (++baselineRuns === MAX_BASELINE_RUNS || onTarget || measured.rps < 0.9 * offered.rate) return measured;
      offered = await calibration.adjust(offered, measured);
      return runStage(stage);
    }

    const results: [Stage, Measured][] = [];
    for (const stage of order) results.push([stage, await runStage(stage)]);
    return report(stack, results, offered, ttlSeconds, baselineRuns);
  });
}

function report(
  stack: Stack,
  results: [Stage, Measured][],
  offered: Offered,
  ttlSeconds: number,
  baselineRuns: number,
): Report {
  const predicted = (stage: Stage): number => predictFor(offered, { ...STAGES[stage], ttlSeconds });
  const findings = results.flatMap(([stage, measured]) =>
    judgeStage(stage, measured, predicted(stage), ttlSeconds === QUICK_TTL_SECONDS),
  );
  const missed = findings.filter(({ ok }) => ok === false);
  const ok = missed.length === 0;
  const budget = stack.settings.DB_CPU_BUDGET;
  const rows = findings.map((finding, n) => [
    findings[n - 1]?.stage === finding.stage ? '' : finding.stage,
    finding.figure,
    finding.claimed,
    finding.predicted,
    finding.measured,
    finding.ok === undefined ? '' : finding.ok ? 'met' : 'MISSED',
  ]);
  const dropped = results.some(([, measured]) => measured.droppedIterations > 0);

  return {
    ok,
    data: {
      stages: Object.fromEntries(
        results.map(([stage, measured]) => [stage, { ...measured, predictedHitRate: predicted(stage) }]),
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
      text(
        `Load is Postgres's CPU time over a budget of ${budget} cores; the budget is a denominator, not a limit. ` +
          `The rate, ${count(offered.rate)} requests/s, was calibrated to put baseline at ${percent(CLAIM.loadBefore, 0)}. ` +
          `The ${count(offered.active)} active products were chosen for the model to predict ${percent(predicted('cached'))} hits: ` +
          'the hit rate tests the model, and the fall in load is a free result.',
      ),
      ...(dropped ? [text(cannotGenerate(stack, offered), 'bad')] : []),
      text(
        ok
          ? 'PASS: every claim was met.'
          : `FAIL: ${missed.map(({ stage, figure }) => `${stage} ${figure}`).join('; ')}.`,
        toneOf(ok),
      ),
    ],
  };
}
