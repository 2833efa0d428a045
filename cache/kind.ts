// Puts one kind together from the cache's parts, and gives it its public face.
import type { Copy, Found } from './copy.ts';
import { Draft } from './draft.ts';
import { separateFlights, sharedFlights } from './flights.ts';
import type { Floors } from './freshness/floors.ts';
import type { Lease } from './freshness/lease.ts';
import type { Poller } from './freshness/poller.ts';
import type { Replica } from './freshness/replica.ts';
import type { Tagger } from './freshness/tags.ts';
import { type Id, idOf } from './keys.ts';
import { loading, loadName, maker } from './loading.ts';
import { type Memory, noShelf, type Shelf } from './memory.ts';
import { readPath } from './read-path.ts';
import type { RedisNode } from './redis/node.ts';
import { Store } from './redis/store.ts';
import type { Turnstile } from './turnstile.ts';
import type { Answer, Codec, Events, Key, Kind, KindOptions, Loader, Logger, Source, Spent } from './types.ts';
import { isolated, structured } from './values.ts';
import { verifier } from './verify.ts';
import { refresher } from './write-path.ts';

export interface CacheParts {
  floors: Floors;
  lease: Lease;
  poller: Poller;
  tagger: Tagger;
  memory: Memory | undefined;
  nodes: RedisNode[];
  replica: Replica | undefined;
  turnstile: Turnstile;
  events: Events;
  log: Logger;
}

/** Objects and arrays take about this many times the room of their JSON. */
const DECODED_WEIGHT = 3;

export function createKind<K extends Key, V>(
  { floors, lease, poller, tagger, memory, nodes, replica, turnstile, events, log }: CacheParts,
  kind: string,
  options: KindOptions<V>,
  loader: Loader<K, V>,
): Kind<K, V> {
  const { ttlSeconds = 300, version = 1, shareLoads = true, keep = () => true, verify: share, place } = options;
  const ttlMs = ttlSeconds * 1000;
  const codec = options.codec ?? (structured as Codec<V>);
  const own = options.codec ? (value: V): V => value : isolated;
  const shelf: Shelf<V> =
    memory && options.memory !== false ? memory.shelf(options.codec ? 1 : DECODED_WEIGHT) : noShelf;
  const stored = { kind, version, ttlMs, shareLoads, longLived: shelf !== noShelf, codec, place };
  const store = new Store(options.redis === false ? [] : nodes, stored);
  const make = maker(codec, keep);
  const load = loading({ kind, loader, floors, poller, tagger, ttlMs, make });
  const refresh = refresher<K, V>({ floors, poller, shelf, store, make });
  const path = readPath({
    floors,
    lease,
    shelf,
    flights: shareLoads ? sharedFlights(floors) : separateFlights,
    store,
    replica: options.replica ? replica : undefined,
    load,
    // An inner load runs on its outer load's turn, which would otherwise wait for itself.
    uncached: (work) => (Draft.current() ? work() : turnstile(work)),
    ttlMs,
  });
  const reload = (key: K): ReturnType<typeof load> => load(key, 'primary', floors.heard);
  const verify = share ? verifier({ share, floors, poller, reload, onMismatch }) : undefined;

  function onMismatch(key: K): void {
    log.warn({ kind, key }, 'a hit differs from a new load, and no change explains it: is a uses() missing?');
    void drop(key);
    events.onMismatch?.(kind, key);
  }

  /** Every answer leaves through here. `outer` is the load, if any, that asked. */
  function serve(key: K, copy: Copy<V>, source: Source, outer = Draft.current()): V {
    outer?.adopt(copy, floors, copy.loadedAt + ttlMs);
    events.onRead?.(kind, source);
    if (source === 'memory' || source === 'redis') verify?.(key, copy);
    return own(copy.value);
  }

  async function miss(given: K, id: Id, spent?: Spent): Promise<Answer<V>> {
    const key = (Array.isArray(given) ? [...given] : given) as K;
    const outer = Draft.current();
    try {
      // A loader that asks for its own key must not wait for itself.
      const { copy, source }: Found<V> = outer?.isInside(loadName(kind, key))
        ? { ...(await reload(key)), source: 'primary' }
        : await path.read(key, id, spent);
      return { value: serve(key, copy, source, outer), source, epoch: copy.epoch };
    } catch (error) {
      // The outer loader may catch this, and nothing says which change would end it.
      if (outer) outer.keepable = false;
      throw error;
    }
  }

  function peek(key: K): Answer<V> | undefined {
    const copy = path.peek(idOf(key));
    return copy && { value: serve(key, copy, 'memory'), source: 'memory', epoch: copy.epoch };
  }

  async function get(key: K): Promise<V> {
    const id = idOf(key);
    const copy = path.peek(id);
    return copy ? serve(key, copy, 'memory') : miss(key, id).then(({ value }) => value);
  }

  async function drop(key: K): Promise<void> {
    shelf.drop(idOf(key));
    await store.drop(store.placeOf(key, floors.epoch));
  }

  async function unverified(key: K): ReturnType<Kind<K, V>['unverified']> {
    const outer = Draft.current();
    if (outer) outer.keepable = false;
    const held = shelf.get(idOf(key));
    const alive = (copy?: Copy<V>): Copy<V> | undefined =>
      copy && Date.now() < copy.loadedAt + ttlMs ? copy : undefined;
    const copy = alive(held) ?? alive(await store.get(store.placeOf(key, floors.epoch)));
    if (!copy) return undefined;
    const source = copy === held ? 'memory' : 'redis';
    return { value: own(copy.value), source, epoch: copy.epoch, outdated: !floors.passes(copy) };
  }

  return {
    get,
    getMany: async (keys) => Promise.all(keys.map((key) => get(key))),
    read: async (key, spent) => peek(key) ?? miss(key, idOf(key), spent),
    peek,
    unverified,
    refresh: (key, xid, patch) => refresh(key, xid, (value) => patch(own(value))),
    drop,
    close: shelf.close,
  };
}
