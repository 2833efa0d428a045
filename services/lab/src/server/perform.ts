import type { FaultBoard } from '../faults/board.ts';
import type { Report } from '../report.ts';
import { ending } from '../run/ending.ts';
import type { Run } from '../run/run.ts';
import type { SavedRun } from '../run/saved.ts';
import type { Stack } from '../stack.ts';
import type { LiveRun } from './live-run.ts';
import { chartsOf } from './run-charts.ts';
import { historyOf } from './switch-log.ts';
import { type SwitchWatch, watchSwitches } from './switch-watch.ts';
import { inWords } from './words.ts';

export interface Surroundings {
  stack: Stack;
  faults: FaultBoard;
  audit: Run['audit'];
}

/** Does a run's job, and gathers all that is saved of it. It never rejects. */
export async function perform({ stack, faults, audit }: Surroundings, live: LiveRun): Promise<SavedRun> {
  const { job, aside } = live.order;
  const began = Date.now() / 1000;
  let watch: SwitchWatch | undefined;
  let returned: Report | undefined;
  try {
    live.signal.throwIfAborted();
    if (job.needsQuiet) await faults.clear();
    // A script may well be run to see what an outage does, so only a run that holds the switches needs to see them.
    if (!aside)
      watch = await watchSwitches(stack, live).catch((error) =>
        live.holdsSwitches ? Promise.reject(error) : undefined,
      );
    live.signal.throwIfAborted();
    returned = await job.work({
      id: live.id,
      signal: live.signal,
      audit,
      say: (text, secondsLeft) => live.say(text, secondsLeft),
      offer: (offered) => Object.assign(live, { offered }),
      spoil: (reason) => live.spoil(reason),
      switchesTouched: async () => (await watch?.touched()) ?? false,
    });
  } catch (error) {
    if (!live.cut) live.fail(inWords(error, stack.log));
  }
  live.finish();

  const { seconds } = live;
  const history = (await watch?.end()) ?? historyOf([]);
  const { outcome, report } = ending(live.id, returned, live.cut);
  const span = { asked: live.startMs / 1000, began, changes: history.changes };
  const charts = watch && !live.isDemo ? await chartsOf(stack.topology.prometheus, span).catch(() => []) : [];
  const { ok, conclusion } = report;
  return { ...live.start, outcome, ok, conclusion, seconds, replacedBy: live.replacedBy, ...history, report, charts };
}
