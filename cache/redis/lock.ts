import { randomUUID } from 'node:crypto';
import type { Events, LockOptions, LockOutcome } from '../types.ts';
import { Unavailable } from '../unavailable.ts';
import { within } from '../within.ts';
import type { Bus } from './bus.ts';
import type { RedisNode } from './node.ts';

/** A waiter that hears nothing asks again after this long, in case its wake-up was lost. */
const ASK_AGAIN_MS = 500;
const RENEW_MS = 300;
const MAX_WAITING = 5000;

/** One caller's try for one lock. */
interface Ticket {
  /** What every script takes. The braces keep both keys in one slot of a Redis Cluster. */
  args: [lock: string, queue: string, token: string, ttlMs: number];
  /** The lock is this caller's until then at least, on the monotonic clock. */
  safeUntil: number;
}

/** SET NX PX with a first-come, first-served line: one round trip to take, one to release. */
export class Lock {
  readonly #node: RedisNode | undefined;
  readonly #prefix: string;
  readonly #events: Events;
  readonly #channel: string;
  readonly #waiting = new Map<string, () => void>();
  /** Tickets whose fate is unknown because Redis went away under them. */
  readonly #abandoned = new Set<Ticket>();
  #tokens = 0;

  constructor(node: RedisNode | undefined, bus: Bus | undefined, prefix: string, events: Events) {
    this.#node = node;
    this.#prefix = prefix;
    this.#events = events;
    this.#channel = `${prefix}:turns:${randomUUID()}`;
    bus?.listen(this.#channel, (token) => this.#waiting.get(token)?.());
    node?.client.on('ready', () => {
      for (const ticket of this.#abandoned) void this.#leave(node, ticket);
    });
  }

  async around<T>(
    name: string | number,
    work: (signal: AbortSignal) => T | PromiseLike<T>,
    options: LockOptions = {},
  ): Promise<T> {
    const { waitMs = 30_000, ttlMs = 2000, checkedByDatabase = false } = options;
    if (typeof name !== 'string' && typeof name !== 'number')
      throw new TypeError("A lock's name is a string or a number.");
    if (!(waitMs >= 0) || !Number.isInteger(ttlMs) || ttlMs < 1)
      throw new RangeError('waitMs and ttlMs are counts of ms.');
    const node = this.#node?.usable ? this.#node : undefined;
    const key = `${this.#prefix}:{lock:${name}}`;
    const ticket: Ticket = { args: [key, `${key}:queue`, `${this.#channel}/${this.#tokens++}`, ttlMs], safeUntil: 0 };
    const lost = new AbortController();
    const began = performance.now();
    let stopRenewing = (): void => {};

    try {
      const outcome = node ? await this.#awaitTurn(node, ticket, began + waitMs, checkedByDatabase) : 'skipped';
      this.#events.onLock?.(outcome, performance.now() - began);
      if (node && outcome === 'taken') stopRenewing = renew(node, ticket, lost);
      else if (!checkedByDatabase) throw new Unavailable(this.#refusal(name, outcome));
      return await work(lost.signal);
    } finally {
      stopRenewing();
      // A writer that could have gone without the lock does not wait for Redis either.
      const leaving = node && this.#leave(node, ticket);
      if (!checkedByDatabase) await leaving;
    }
  }

  async #awaitTurn(node: RedisNode, ticket: Ticket, deadline: number, trustWakeUp: boolean): Promise<LockOutcome> {
    const [, , token, ttlMs] = ticket.args;
    if (this.#waiting.size >= MAX_WAITING) return 'timeout';
    try {
      do {
        // Listen before asking: the wake-up comes on another connection and can overtake the reply.
        const woken = new Promise<true>((resolve) => this.#waiting.set(token, () => resolve(true)));
        ticket.safeUntil = performance.now() + ttlMs;
        const expiresInMs = await node.scripts.take(...ticket.args);
        if (expiresInMs === 0) return 'taken';
        // A wake-up may have been long on its way, so a caller that depends on the lock asks again.
        const waitMs = Math.min(expiresInMs + 1, ASK_AGAIN_MS, deadline - performance.now());
        if ((await within(woken, waitMs)) && trustWakeUp) return 'taken';
      } while (performance.now() < deadline);
      return 'timeout';
    } catch {
      return 'skipped';
    } finally {
      this.#waiting.delete(token);
    }
  }

  /** If this never arrives, the lock expires. */
  async #leave(node: RedisNode, ticket: Ticket): Promise<void> {
    this.#abandoned.delete(ticket);
    await node.scripts.release(...ticket.args).catch(() => {
      if (node.client.status !== 'ready') this.#abandoned.add(ticket);
    });
  }

  #refusal(name: string | number, outcome: LockOutcome): string {
    if (outcome === 'timeout') return `The lock ${JSON.stringify(name)} did not come free in time.`;
    return `The lock ${JSON.stringify(name)} needs Redis, ${this.#node ? 'which is away' : 'and connect was given none'}.`;
  }
}

/** Keeps the lock until the returned function is called. It aborts before anyone else can have been given the lock by expiry. */
function renew(node: RedisNode, ticket: Ticket, lost: AbortController): () => void {
  const [, , , ttlMs] = ticket.args;
  const everyMs = Math.min(ttlMs / 3, RENEW_MS);
  let holding = true;

  function stop(): void {
    holding = false;
    clearInterval(timer);
  }
  function lose(): void {
    if (holding) lost.abort(new Unavailable('The lock was lost.'));
    stop();
  }
  const timer = setInterval(() => {
    const sentAt = performance.now();
    if (sentAt + everyMs >= ticket.safeUntil) return lose();
    node.scripts.renew(...ticket.args).then(
      (held) => (held ? Object.assign(ticket, { safeUntil: sentAt + ttlMs }) : lose()),
      () => {},
    );
  }, everyMs);
  return stop;
}
