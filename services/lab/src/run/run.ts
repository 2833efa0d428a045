// What a run is. The folders that implement runs import this one, and it imports none of them.
import type { Report } from '../report.ts';

/** The traffic that a run is sending, which the model's prediction follows. */
export interface Offered {
  rate: number;
  active: number;
}

/** What a job is given. */
export interface Run {
  signal: AbortSignal;
  /** Says what is happening, and how long the whole run has left if that is known. */
  say(text: string, secondsLeft?: number): void;
  offer(load: Offered): void;
  /** Adds reads that were checked for staleness to the lab's totals. */
  audit(reads: number, stale: number): void;
}

export interface Job {
  /** Such as "example" or "lesson ring". */
  name: string;
  /** Whether it takes measurements that other traffic would disturb. */
  needsQuiet: boolean;
  work(run: Run): Promise<Report>;
}

export interface Progress {
  text: string;
  secondsLeft?: number;
}
