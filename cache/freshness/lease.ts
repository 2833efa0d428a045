import { performance } from 'node:perf_hooks';
import { within } from '../within.ts';

export const LEASE_MS = 500;
/** By then a lease has ended. Timers can fire a millisecond early, and two machines' clocks tick at different rates. */
export const OUTWAIT_MS = LEASE_MS + 5;
/** While polls are only slow, a read waits this long for one. Going to the primary at once would slow it further. */
const PATIENCE_MS = 750;

/** On both clocks: the monotonic one stands still while a machine is suspended, and the wall clock can be set back. */
export interface Moment {
  monotonic: number;
  wall: number;
}

export const moment = (): Moment => ({ monotonic: performance.now(), wall: Date.now() });

/** A poll sent at time t proves that the floors hold everything committed before t, and grants a lease until t + LEASE_MS. */
export class Lease {
  #monotonic = Number.NEGATIVE_INFINITY;
  #wall = Number.NEGATIVE_INFINITY;
  #failing = false;
  /** Settles, for every read that is waiting, when the next poll ends. */
  #nextPoll: PromiseWithResolvers<true> | undefined;

  isHeld(wall = Date.now(), monotonic = performance.now()): boolean {
    return wall < this.#wall && monotonic < this.#monotonic;
  }

  get lapsedForMs(): number {
    return Math.max(performance.now() - this.#monotonic, Date.now() - this.#wall, 0);
  }

  /** Whether a lease comes, soon, that covers a read which begins now. */
  async regained(): Promise<boolean> {
    const { wall, monotonic } = moment();
    while (!this.isHeld(wall, monotonic)) {
      if (this.#failing) return false;
      this.#nextPoll ??= Promise.withResolvers();
      if (!(await within(this.#nextPoll.promise, monotonic + PATIENCE_MS - performance.now()))) return false;
    }
    return true;
  }

  grant(sent: Moment): void {
    this.#monotonic = sent.monotonic + LEASE_MS;
    this.#wall = sent.wall + LEASE_MS;
    this.#polled(false);
  }

  /** A poll has failed. What is left of the lease still holds. */
  fail(): void {
    this.#polled(true);
  }

  /** Ends it now, for reads that are already waiting too. */
  revoke(): void {
    this.#monotonic = Math.min(this.#monotonic, performance.now() - PATIENCE_MS);
  }

  #polled(failing: boolean): void {
    this.#failing = failing;
    this.#nextPoll?.resolve(true);
    this.#nextPoll = undefined;
  }
}
