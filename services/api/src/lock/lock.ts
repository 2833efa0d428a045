import { randomUUID } from 'node:crypto';
import type { Bus } from '../redis/bus.ts';
import type { RedisClient } from '../redis/connect.ts';
import { defineScript, type Script } from '../redis/script.ts';
import { Unavailable } from '../unavailable.ts';
import { within } from '../within.ts';
import { RELEASE, TAKE } from './scripts.ts';

export interface Lock {
  /**
   * Runs `work` when it is the caller's turn. This orders writers; it cannot make them safe, because a holder can
   * pause past its expiry and because `work` goes ahead when Redis is away. The database must check every write.
   */
  around<T>(name: string | number, work: () => Promise<T>): Promise<T>;
}

export const noLock: Lock = { around: (_name, work) => work() };

export type LockOutcome = 'taken' | 'skipped' | 'timeout';

export interface LockOptions {
  ttlMs?: number;
  waitMs?: number;
  onWait?: (outcome: LockOutcome, waitedMs: number) => void;
}

/** A waiter that hears nothing asks again after this long, in case its wake-up was lost. */
const ASK_AGAIN_MS = 500;
const MAX_WAITING = 5000;

/** SET NX PX with a first-come, first-served line: one round trip to take, one to release. */
export class RedisLock implements Lock {
  readonly #redis: RedisClient;
  readonly #options: Required<LockOptions>;
  readonly #take: Script<number>;
  readonly #release: Script<number>;
  readonly #channel = `shelflife:lock:${randomUUID()}`;
  readonly #waiting = new Map<string, () => void>();
  /** Tokens whose fate is unknown because Redis went away under them, with their locks' names. */
  readonly #abandoned = new Map<string, string | number>();
  #tokens = 0;

  constructor(redis: RedisClient, bus: Bus, { ttlMs = 1000, waitMs = 2000, onWait = () => {} }: LockOptions = {}) {
    this.#redis = redis;
    this.#options = { ttlMs, waitMs, onWait };
    this.#take = defineScript(redis, 'takeLock', 2, TAKE);
    this.#release = defineScript(redis, 'releaseLock', 2, RELEASE);
    bus.listen(this.#channel, (token) => this.#waiting.get(token)?.());
    redis.on('ready', () => {
      for (const [token, name] of this.#abandoned) this.#leave(name, token);
    });
  }

  async around<T>(name: string | number, work: () => Promise<T>): Promise<T> {
    if (this.#redis.status !== 'ready') {
      this.#options.onWait('skipped', 0);
      return work();
    }
    const token = `${this.#channel}/${this.#tokens++}`;
    const began = performance.now();
    try {
      const outcome = await this.#awaitTurn(name, token, began + this.#options.waitMs);
      this.#options.onWait(outcome, performance.now() - began);
      if (outcome === 'timeout') throw new Unavailable('Too many writers are waiting for their turn.');
      return await work();
    } finally {
      this.#leave(name, token);
    }
  }

  async #awaitTurn(name: string | number, token: string, deadline: number): Promise<LockOutcome> {
    if (this.#waiting.size >= MAX_WAITING) return 'timeout';
    // Listen before asking: the wake-up comes on another connection and can overtake the reply.
    const woken = new Promise<true>((resolve) => this.#waiting.set(token, () => resolve(true)));
    try {
      while (performance.now() < deadline) {
        const expiresInMs = await this.#take(...keysOf(name), token, this.#options.ttlMs);
        if (expiresInMs === 0) return 'taken';
        if (await within(woken, Math.min(expiresInMs + 1, ASK_AGAIN_MS, deadline - performance.now()))) return 'taken';
      }
      return 'timeout';
    } catch {
      return 'skipped';
    } finally {
      this.#waiting.delete(token);
    }
  }

  /** Not awaited: the caller's answer does not depend on it, and the lock expires if it never arrives. */
  #leave(name: string | number, token: string): void {
    this.#abandoned.delete(token);
    this.#release(...keysOf(name), token, this.#options.ttlMs).catch(() => {
      if (this.#redis.status !== 'ready') this.#abandoned.set(token, name);
    });
  }
}

/** The braces keep both keys in one slot of a Redis Cluster. */
function keysOf(name: string | number): [lock: string, queue: string] {
  return [`lock:{${name}}`, `lock:{${name}}:queue`];
}
