import { setTimeout as sleep } from 'node:timers/promises';
import type { Stamp } from '../freshness/freshness.ts';
import { type Copy, remainingMs } from './copy.ts';
import type { Placement } from './placement.ts';
import type { RedisNode } from './redis-node.ts';
import type { Found, Store } from './store.ts';

/** The longest that a dead instance's claim can hold up the others. */
const CLAIM_MS = 1200;
const MAX_PAUSE_MS = 25;

export interface RedisStoreOptions {
  place: Placement<RedisNode>;
  ttlMs: number;
  /** Whether instances that miss together wait for one load. */
  shareLoads: boolean;
}

export class RedisStore implements Store {
  readonly #place: Placement<RedisNode>;
  readonly #ttlMs: number;
  readonly #claimMs: number;

  constructor({ place, ttlMs, shareLoads }: RedisStoreOptions) {
    this.#place = place;
    this.#ttlMs = ttlMs;
    this.#claimMs = shareLoads ? CLAIM_MS : 0;
  }

  async getOrClaim(id: number, floor: Stamp): Promise<Found> {
    const deadline = performance.now() + CLAIM_MS;
    let waited = false;
    for (let pauseMs = 1; performance.now() < deadline; pauseMs = Math.min(pauseMs * 2, MAX_PAUSE_MS)) {
      const copy = await this.#ask(id, floor, this.#claimMs);
      if (copy !== 'claimed') return { copy, waited };
      waited = true;
      await sleep(pauseMs);
    }
    return { waited };
  }

  get(id: number, floor: Stamp): Promise<Copy | undefined> {
    return this.#ask(id, floor, 0) as Promise<Copy | undefined>;
  }

  async put(id: number, copy: Copy, claimed: Stamp = copy): Promise<void> {
    const lifeMs = remainingMs(copy, this.#ttlMs);
    if (lifeMs <= 0) return this.giveUp(id, claimed);
    const value = Buffer.concat([Buffer.from(`${copy.version} ${copy.loadedAt}\n`), copy.body]);
    await this.#node(id).put(pageKey(id, copy.epoch), claimKey(id, claimed), copy.version, value, lifeMs).catch(ignore);
  }

  async giveUp(id: number, claimed: Stamp): Promise<void> {
    await this.#node(id).client.del(claimKey(id, claimed)).catch(ignore);
  }

  async drop(id: number, epoch: string): Promise<void> {
    await this.#node(id).client.del(pageKey(id, epoch)).catch(ignore);
  }

  async #ask(id: number, floor: Stamp, claimMs: number): Promise<Copy | 'claimed' | undefined> {
    const reply = await this.#node(id)
      .getOrClaim(pageKey(id, floor.epoch), claimKey(id, floor), floor.version, Date.now() - this.#ttlMs, claimMs)
      .catch(ignore);
    if (!Buffer.isBuffer(reply)) return reply === 0 ? 'claimed' : undefined;
    const end = reply.indexOf(0x0a);
    const [version, loadedAt] = reply.toString('latin1', 0, end).split(' ');
    return { epoch: floor.epoch, version: Number(version), loadedAt: Number(loadedAt), body: reply.subarray(end + 1) };
  }

  #node(id: number): RedisNode {
    return this.#place(String(id));
  }
}

const ignore = (): undefined => undefined;

/** The braces keep a page and its claims in one slot of a Redis Cluster. */
const pageKey = (id: number, epoch: string): string => `page:{${id}}:${epoch}`;

/** A claim is for one floor: a read that needs a newer version does not wait for an older load. */
const claimKey = (id: number, floor: Stamp): string => `loading:{${id}}:${floor.epoch}:${floor.version}`;
