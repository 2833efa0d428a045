// What the lab tells of its runs. This file holds no code that needs Node, so that the console can use it too.
import type { Switches } from '../../../api/src/switches/switches.ts';
import type { Chart, Report } from '../report.ts';
import type { Progress } from './run.ts';

/** Only a run that passed or failed is whole: the others give no verdict on what they set out to measure. */
export type Outcome = 'passed' | 'failed' | 'stopped' | 'spoiled' | 'error';

export const OUTCOME_LABELS: Record<Outcome, string> = {
  passed: 'Passed',
  failed: 'Failed',
  stopped: 'Stopped early',
  spoiled: 'Spoiled',
  error: 'Could not finish',
};

export const isWhole = (outcome: Outcome): boolean => outcome === 'passed' || outcome === 'failed';

export const LOAD_CHART = 'Database load';

export interface RunName {
  id: string;
  name: string;
}

export interface RunStart extends RunName {
  /** The command that starts it: example, load, lesson, check, bench or demo. */
  kind: string;
  /** ISO 8601. */
  startedAt: string;
  /** The options that it was started with. */
  inputs: Record<string, unknown>;
}

export interface CurrentRun extends RunStart {
  outcome: 'running';
  text: string;
  /** So far. */
  seconds: number;
  secondsLeft: number | null;
  /** Faults are refused meanwhile. */
  needsQuiet: boolean;
  /** Changes to the switches are refused meanwhile. */
  holdsSwitches: boolean;
  /** It has been told to stop, and is cleaning up. */
  stopping: boolean;
}

export interface RunSummary extends RunStart {
  outcome: Outcome;
  /** True only if it passed. */
  ok: boolean;
  /** The verdict in a sentence or two, or why there is none. */
  conclusion: string;
  seconds: number;
  /** The stage that it ran at, or several with commas between. Null if that is unknown, or it did not use the stack. */
  stage: string | null;
  /** The run whose start ended this one. */
  replacedBy: RunName | null;
}

export interface SavedRun extends RunSummary {
  /** The first that it ran with. */
  switches: Switches | null;
  /** Later changes, such as "stage=tuned". */
  changes: { atSeconds: number; text: string }[];
  /** Its `data` has the run's `id`, and `error` unless the run is whole. Its `conclusion` is the run's. */
  report: Report;
  /** What Prometheus saw meanwhile, over seconds since the start. Empty if it did not answer. */
  charts: Chart[];
}

export interface RunsState {
  current: CurrentRun | null;
  /** The run that ended last, if one has since the lab started. Lists of runs change only when this does. */
  latest: RunSummary | null;
}

export interface Comparison {
  a: SavedRun;
  b: SavedRun;
  /** Tables of both runs' figures, and of the inputs and switches that differ, with their charts laid over each other. */
  report: Report;
}

/** Starting a run answers with one of these to a line: `started`, any number of the next two, and then `ended`. */
export type RunEvent =
  | { started: RunName & { replaces: RunName | null } }
  | { progress: Progress }
  | { stopping: string }
  | { ended: SavedRun };
