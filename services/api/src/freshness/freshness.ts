// The one rule: never serve a page below its floor, the latest version that this instance knows of.
// The lease keeps floors at most LEASE_MS behind the database; the barrier keeps them ahead of every acknowledgement.
import type { Logger } from 'pino';
import type { Database } from '../db/database.ts';
import type { Bus } from '../redis/bus.ts';
import { Unavailable } from '../unavailable.ts';
import { Barrier, type BarrierOutcome } from './barrier.ts';
import { type Changes, Floors, type Stamp } from './floors.ts';
import { Lease } from './lease.ts';
import { Registry } from './registry.ts';

export type { BarrierOutcome } from './barrier.ts';
export type { Changes, PageVersion, Stamp } from './floors.ts';

export interface Guard {
  /** The oldest state of the page that a read beginning now may show. A promise only while the lease has lapsed. */
  floor(id: number): Stamp | Promise<Stamp>;
  /** Resolves once no read that begins later, on any instance, can show less than `changes`. */
  barrier(changes: Changes): Promise<unknown>;
}

export function reaches(copy: Stamp, floor: Stamp): boolean {
  return copy.version >= floor.version && copy.epoch === floor.epoch;
}

const PATIENCE_MS = 2000;

export class Freshness implements Guard {
  readonly #floors = new Floors();
  readonly #lease: Lease;
  readonly #barrier: Barrier;
  readonly #onBarrier: (outcome: BarrierOutcome, waitedMs: number) => void;

  /** `database` is a pool of one, on the primary, for this module alone. */
  constructor(
    database: Database,
    bus: Bus,
    log: Logger,
    onBarrier = (_outcome: BarrierOutcome, _waitedMs: number): void => {},
  ) {
    const registry = new Registry(database);
    this.#lease = new Lease(database, this.#floors, registry, log);
    this.#barrier = new Barrier(bus, this.#floors, this.#lease, registry);
    this.#onBarrier = onBarrier;
    this.#lease.start();
  }

  get leased(): boolean {
    return this.#lease.held;
  }

  /** How long ago the floors were last certain; 0 while they are. */
  get unsureForMs(): number {
    return Math.max(performance.now() - this.#lease.until, 0);
  }

  /** Waits for the lease. Going to the primary instead would turn a slow database into a slower one. */
  async ready(patienceMs = PATIENCE_MS): Promise<void> {
    if (await this.#lease.covers(performance.now(), patienceMs)) return;
    throw new Unavailable('This instance cannot reach the primary database, so it cannot tell which data is current.');
  }

  floor(id: number): Stamp | Promise<Stamp> {
    return this.#lease.held ? this.#floors.of(id) : this.ready().then(() => this.#floors.of(id));
  }

  /** The floor with no promise that it is current. */
  lastKnownFloor(id: number): Stamp {
    return this.#floors.of(id);
  }

  async barrier(changes: Changes): Promise<void> {
    const began = performance.now();
    this.#onBarrier(await this.#barrier.pass(changes), performance.now() - began);
  }

  /** Textbook cache-aside, races included: any copy will do, and writers wait for nobody. */
  withoutGuard(): Guard {
    return { floor: () => ({ epoch: this.#floors.epoch, version: 0 }), barrier: async () => {} };
  }

  async close(): Promise<void> {
    await this.#lease.stop();
  }
}
