// The fourth promise, as numbers: what each fault may cost. docs/promises.md gives the same limits.
import { count } from '../report.ts';
import type { CheckFault } from './fault-names.ts';
import type { Tallies } from './meter.ts';

export type Phase = CheckFault | 'no fault';

export interface Cost extends Tallies {
  /** Requests to an instance that the fault struck. They are not judged. */
  struck: Tallies;
  /** The longest time from the end of the fault until every instance had taken a write and answered a read. */
  recoveryMs: number;
}

interface Limit {
  /** Even then only with a 503. */
  mayFail: boolean;
  ms: number;
}

export interface Allowance {
  reads: Limit;
  writes: Limit;
  /** Requests go straight to each instance, so those to the one that is struck are not judged. */
  strikesInstance?: boolean;
}

const WORKS: Limit = { mayFail: false, ms: 2000 };
const MAY_REFUSE: Limit = { mayFail: true, ms: 5000 };
/** Once a fault is undone, every instance takes a write and answers a read within this time. */
export const RECOVERY_MS = 5000;

const NOTHING: Allowance = { reads: WORKS, writes: WORKS };
/** A write may wait out the lost instance's lock, and then its lease. */
const ONE_INSTANCE: Allowance = { reads: WORKS, writes: MAY_REFUSE, strikesInstance: true };
const WRITES: Allowance = { reads: WORKS, writes: MAY_REFUSE };
const EVERYTHING: Allowance = { reads: MAY_REFUSE, writes: MAY_REFUSE };

const BEYOND_NOTHING: Partial<Record<Phase, Allowance>> = {
  'instance-frozen': ONE_INSTANCE,
  'instance-killed': ONE_INSTANCE,
  'instance-joining': { ...NOTHING, strikesInstance: true },
  'primary-restarted': EVERYTHING,
  'backend-killed': EVERYTHING,
  'primary-read-only': WRITES,
  'bulk-update': WRITES,
};

export const allowanceOf = (phase: Phase): Allowance => BEYOND_NOTHING[phase] ?? NOTHING;

/** A sentence for each way in which the phase cost more than it may. */
export function breachesOf(phase: Phase, cost: Cost): string[] {
  const breaches = (['reads', 'writes'] as const).flatMap((kind) => {
    const { mayFail, ms } = allowanceOf(phase)[kind];
    const { requests, failed, errors, slowestMs } = cost[kind];
    const statuses = Object.entries(errors).map(([status, times]) => `${count(times)} got ${status}`);
    return [
      !mayFail && failed > 0 && `${count(failed)} of ${count(requests)} ${kind} failed, and none may`,
      statuses.length > 0 && `of the ${kind}, ${statuses.join(' and ')}, and a failure must be a 503`,
      slowestMs > ms &&
        `the slowest of the ${kind} took ${count(Math.ceil(slowestMs))} ms, and the limit is ${count(ms)}`,
    ];
  });
  breaches.push(cost.recoveryMs > RECOVERY_MS && `an instance still failed ${RECOVERY_MS / 1000} s after it ended`);
  return breaches.filter(Boolean).map((breach) => `${phase}: ${breach}.`);
}
