// What a run is. The folders that implement runs import this one, and it imports none of them.
import type { Report } from '../report.ts';

/** The traffic that a run is sending, which the model's prediction follows. */
export interface Offered {
  rate: number;
  active: number;
  /** Set by a run that makes its own prediction, in place of the model's. */
  predictedHitRate?: number;
}

/** What any job is given, in the lab or in the command line's own process. */
export interface BareRun {
  /** Such as 270104-161530-a3f: the time in UTC, so that ids sort. It is safe in a URL, a file name and a label. */
  id: string;
  /** Aborts on Stop. The job then undoes its changes, and returns the figures so far, or throws if it has none. */
  signal: AbortSignal;
  /** Says what is happening, and how long the whole run has left if that is known. */
  say(text: string, secondsLeft?: number): void;
}

/** What a job in the lab is given. */
export interface Run extends BareRun {
  offer(load: Offered): void;
  /** Adds reads that were checked for staleness to the lab's totals. */
  audit(reads: number, stale: number): void;
  /** Ends the run as spoiled: something outside it has made its figures mean nothing. `reason` is a sentence. */
  spoil(reason: string): void;
  /** Whether anyone but the run has set a switch since it began, by any route, even to the value that it had. */
  switchesTouched(): Promise<boolean>;
}

export interface Job {
  /** Such as "example" or "lesson ring". Its first word is the kind of run. */
  name: string;
  /** Whether it takes measurements that other traffic would disturb. */
  needsQuiet: boolean;
  /**
   * Whether it sets the switches that it measures. The lab then refuses other changes, and one that is made on the API
   * spoils the run. The default is `needsQuiet`.
   */
  holdsSwitches?: boolean;
  work(run: Run): Promise<Report>;
}

export interface Progress {
  text: string;
  secondsLeft?: number;
}

/** What `step` gives, or undefined if it failed because the run was stopped. */
export function unlessStopped<T>({ signal }: BareRun, step: Promise<T>): Promise<T | undefined> {
  return step.catch((error) => (signal.aborted ? undefined : Promise.reject(error)));
}
