import { setTimeout as sleep } from 'node:timers/promises';
import { type Copy, IDENTITY_BYTES, type Made, unpack } from '../copy.ts';
import type { Codec, Key } from '../types.ts';
import type { RedisNode } from './node.ts';
import { ring } from './ring.ts';

/** The longest that another instance's load, or its death, can hold up a read. */
const CLAIM_MS = 1200;
const MAX_PAUSE_MS = 25;
/** A larger copy would hold up Redis's other clients, so it stays out. */
const MAX_BYTES = 8 * 2 ** 20;

export interface StoreOptions<V> {
  kind: string;
  version: string | number;
  ttlMs: number;
  /** Whether instances that miss together wait for one load. */
  shareLoads: boolean;
  /** Whether copies are kept in memory. A reply is a slice of the socket's chunk, which they would keep alive. */
  longLived: boolean;
  codec: Codec<V>;
  place: ((key: string) => number) | undefined;
}

/** Where one copy is kept. Undefined while its node is away, or if there is no Redis. */
export type Place = { node: RedisNode; key: string; epoch: string } | undefined;

/** One kind's copies in the tier that instances share. No method rejects: a store that fails is a store that is empty. */
export class Store<V> {
  readonly #nodes: RedisNode[];
  readonly #options: StoreOptions<V>;
  readonly #name: string;
  readonly #place: (key: string) => number;

  constructor(nodes: RedisNode[], options: StoreOptions<V>) {
    this.#nodes = nodes;
    this.#options = options;
    this.#name = [options.kind, options.version].map(encodeURIComponent).join(':');
    this.#place = options.place ?? (nodes.length > 1 ? ring(new Map(nodes.map((_, n) => [`node${n}`, n]))) : () => 0);
  }

  placeOf(key: Key, epoch: string): Place {
    const json = JSON.stringify(key);
    const node = this.#nodes[this.#place(json)];
    // The epoch keeps databases and services apart. The braces keep a copy and its claim in one slot of a cluster.
    return node?.usable && epoch ? { node, epoch, key: `shelflife:${epoch}:{${this.#name}:${json}}` } : undefined;
  }

  async get(place: Place): Promise<Copy<V> | undefined> {
    return place && this.#open(await place.node.get(place.key).catch(ignore), place.epoch);
  }

  /** A copy that is current, waiting for one that another instance is loading. With none, the caller must call `put`. */
  async getOrClaim(
    place: Place,
    isCurrent: (copy: Copy<V>) => boolean,
    takingOver: boolean,
  ): Promise<{ copy?: Copy<V>; waited: boolean }> {
    if (!place) return { waited: false };
    const { node, key, epoch } = place;
    const deadline = performance.now() + CLAIM_MS;
    let reply: Buffer | 0 | 1 | null | undefined = await node.get(key).catch(ignore);
    let turnedDown: Buffer | string = '';
    let pauseMs = 0;

    while (reply !== 1 && reply !== undefined) {
      if (reply === 0) {
        pauseMs = Math.min(2 * pauseMs || 1, MAX_PAUSE_MS);
        await sleep(pauseMs);
      } else if (reply) {
        const copy = this.#open(reply, epoch);
        if (copy && isCurrent(copy)) return { copy, waited: pauseMs > 0 };
        turnedDown = reply.subarray(0, IDENTITY_BYTES);
      }
      if (takingOver || !this.#options.shareLoads || !node.usable || performance.now() > deadline) break;
      reply = await node.scripts.claim(key, claimOf(key), turnedDown, CLAIM_MS).catch(ignore);
    }
    return { waited: false };
  }

  /** Keeps the copy if it can be kept, and gives up the claim either way. */
  async put(place: Place, made: Made<V> | undefined): Promise<void> {
    if (!place) return;
    const { node, key, epoch } = place;
    const bytes = made?.copy.epoch === epoch ? made.bytes : undefined;
    const lifeMs = Math.ceil((made?.copy.loadedAt ?? 0) + this.#options.ttlMs - Date.now());
    const keeps = bytes && bytes.length <= MAX_BYTES && lifeMs > 0;
    await (keeps ? node.scripts.put(key, claimOf(key), bytes, lifeMs) : node.client.del(claimOf(key))).catch(ignore);
  }

  async drop(place: Place): Promise<void> {
    await place?.node.client.del(place.key).catch(ignore);
  }

  #open(reply: Buffer | null | undefined, epoch: string): Copy<V> | undefined {
    if (!reply) return undefined;
    const { longLived, codec } = this.#options;
    try {
      return unpack(longLived ? Buffer.from(new Uint8Array(reply).buffer) : reply, epoch, codec);
    } catch {
      return undefined; // Such as one from a later Node, whose format this one cannot read.
    }
  }
}

const ignore = (): undefined => undefined;
const claimOf = (key: string): string => `${key}:loading`;
