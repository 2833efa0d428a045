import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Database } from '../db/database.ts';
import type { Changes, Floors } from './floors.ts';
import { HUNG_MS, type Registry } from './registry.ts';

export const LEASE_MS = 500;
const POLL_MS = 200;

interface Poll extends Changes {
  readers: Record<string, number>;
  snapshot: string;
}

/**
 * Polls the primary for new versions. A poll sent at time t proves that the floors hold everything committed before t,
 * and grants a lease until t + LEASE_MS. All times are on the monotonic clock.
 */
export class Lease {
  /** The floors may be trusted by any read that began before this time. */
  until = 0;
  readonly #database: Database;
  readonly #floors: Floors;
  readonly #registry: Registry;
  readonly #log: Logger;
  readonly #waiting = new Set<() => void>();
  #snapshot: string | null = null;
  #running: Promise<void> | undefined;
  #stopped = false;

  /** `database` has one connection, used for nothing else, so that a busy pool cannot lapse the lease. */
  constructor(database: Database, floors: Floors, registry: Registry, log: Logger) {
    this.#database = database;
    this.#floors = floors;
    this.#registry = registry;
    this.#log = log;
  }

  get held(): boolean {
    return performance.now() < this.until;
  }

  /** Waits for a lease that reaches past `time`. False if none comes within `patienceMs`. */
  covers(time: number, patienceMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(check);
        resolve(time < this.until);
      };
      const check = (): void => {
        if (time < this.until) finish();
      };
      const timer = setTimeout(finish, patienceMs);
      this.#waiting.add(check);
      check();
    });
  }

  start(): void {
    this.#running = this.#run();
  }

  /** Gives up the lease before leaving the register, so that no writer skips an instance that still serves. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    this.until = 0;
    await this.#registry.leave().catch(() => {}); // Peers remove the row when it expires.
  }

  async #run(): Promise<void> {
    let failing = false;
    while (!this.#stopped) {
      const pause = sleep(POLL_MS);
      try {
        await this.#registry.keepUp();
        await this.#poll(failing);
        if (failing) this.#log.info('polling the primary again');
        failing = false;
      } catch (err) {
        if (!failing) this.#log.warn({ err }, 'cannot poll the primary; the lease will lapse');
        failing = true;
      }
      await pause;
    }
  }

  async #poll(isRetry: boolean): Promise<void> {
    const sentAt = performance.now();
    const { poll } = await this.#database.one<{ poll: Poll }>({
      name: 'poll',
      text: 'SELECT poll_pages($1) AS poll',
      values: [this.#snapshot],
      // The first poll loads every floor, and one that timed out may have had as many to bring.
      query_timeout: isRetry || this.#snapshot === null ? undefined : HUNG_MS,
    });
    this.#registry.observe(poll.readers);

    if (poll.epoch === null || poll.epoch !== this.#floors.epoch) {
      // The database may have gone back in time, so the floors and the cursor mean nothing.
      this.until = 0;
      if (poll.epoch === null || this.#snapshot !== null) {
        this.#snapshot = null;
        this.#registry.joinedAt = undefined;
        return;
      }
      this.#floors.reset(poll.epoch);
    }
    this.#floors.raise(poll);
    this.#snapshot = poll.snapshot;

    // For one lease period after joining, writers may be using a register that lacks this instance.
    const { joinedAt, safeUntil } = this.#registry;
    if (joinedAt === undefined || sentAt < joinedAt + LEASE_MS) return;
    this.until = Math.min(sentAt + LEASE_MS, safeUntil);
    for (const check of this.#waiting) check();
  }
}
