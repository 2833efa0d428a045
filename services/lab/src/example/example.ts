import { CLAIM } from '../../../../loadtest/lib/model.ts';
import { STAGE_NAMES, type Stage } from '../../../api/src/switches/switches.ts';
import { count, type Report } from '../report.ts';
import { type Run, unlessStopped } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { Calibration } from './calibrate.ts';
import { type Measured, measure, type Window } from './measure.ts';
import { type Results, report } from './results.ts';
import { LOAD_TOLERANCE } from './verdict.ts';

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
    const offered = await calibration.find(secondsFrom(0));
    const results: Results = { quick, ttlSeconds, offered, baselineRuns: 0, whole: new Map() };

    async function runStage(stage: Stage): Promise<Measured> {
      const { offered } = results;
      const window = windowOf(stage);
      run.signal.throwIfAborted();
      await stack.set({ stage });
      run.say(
        `Stage ${stage} at ${count(offered.rate)} requests/s with a ${ttlSeconds} s TTL: ${window.warmSeconds} s to warm up, then ${window.seconds} s measured.`,
        secondsFrom(order.indexOf(stage)),
      );
      const measured = await measure(stack, run, offered, window, (part) => (results.part = [stage, part]));
      if (stage !== 'baseline') return measured;

      // The load of `baseline` is the example's premise. If the rate is off, correct it before going on.
      const onTarget = Math.abs(measured.primaryLoad - CLAIM.loadBefore) <= LOAD_TOLERANCE;
      if (++results.baselineRuns === MAX_BASELINE_RUNS || onTarget || measured.rps < 0.9 * offered.rate)
        return measured;
      results.offered = await calibration.adjust(offered, measured);
      return runStage(stage);
    }

    for (const stage of order) {
      const measured = await unlessStopped(run, runStage(stage));
      if (measured) results.whole.set(stage, measured);
    }
    if (results.whole.size === 0 && !results.part) run.signal.throwIfAborted();
    return report(stack, results);
  });
}
