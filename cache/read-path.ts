// The read path: memory, Redis, the replica, the primary.
// One rule covers a late fill, a lost message, a lagging replica and a node that returns with old data:
// a copy from anywhere counts only if its stamp reaches the floor of each of its tags.
import type { Copy, Found, Made } from './copy.ts';
import type { Flights } from './flights.ts';
import type { Floors } from './freshness/floors.ts';
import type { Lease } from './freshness/lease.ts';
import type { Replica } from './freshness/replica.ts';
import type { Id } from './keys.ts';
import type { Shelf } from './memory.ts';
import type { Store } from './redis/store.ts';
import { timed } from './timed.ts';
import type { Turnstile } from './turnstile.ts';
import type { Key, Server, Spent } from './types.ts';

/** Runs the loader. `stamp` is a tick that `server` has already reached. */
export type Load<K, V> = (key: K, server: Server, stamp: number) => Promise<Made<V>>;

export interface ReadParts<K, V> {
  floors: Floors;
  lease: Lease;
  shelf: Shelf<V>;
  flights: Flights<V>;
  store: Store<V>;
  replica: Replica | undefined;
  load: Load<K, V>;
  uncached: Turnstile;
  ttlMs: number;
}

export interface ReadPath<K, V> {
  /** A hit in memory, with no promise and no I/O. */
  peek(id: Id): Copy<V> | undefined;
  /** For when `peek` found nothing. */
  read(key: K, id: Id, spent?: Spent): Promise<Found<V>>;
}

export function readPath<K extends Key, V>(parts: ReadParts<K, V>): ReadPath<K, V> {
  const { floors, lease, shelf, flights, store, replica, load, uncached, ttlMs } = parts;

  const isCurrent = (copy: Copy<V>, now = Date.now()): boolean => now < copy.loadedAt + ttlMs && floors.passes(copy);

  function peek(id: Id): Copy<V> | undefined {
    const copy = shelf.get(id);
    if (!copy) return undefined;
    const now = Date.now();
    return lease.isHeld(now) && isCurrent(copy, now) ? copy : undefined;
  }

  function read(key: K, id: Id, spent?: Spent): Promise<Found<V>> {
    return lease.isHeld() ? withLease(key, id, spent) : withoutLease(key, id, spent);
  }

  function withLease(key: K, id: Id, spent?: Spent): Promise<Found<V>> {
    return flights(id, (takingOver) => fromRedis(key, id, takingOver, spent), spent);
  }

  async function withoutLease(key: K, id: Id, spent?: Spent): Promise<Found<V>> {
    if (!(await timed(spent, 'lease', lease.regained()))) {
      const loading = uncached(() => load(key, 'primary', floors.heard));
      return { copy: (await timed(spent, 'primary', loading)).copy, source: 'primary' };
    }
    const copy = shelf.get(id);
    return copy && isCurrent(copy) ? { copy, source: 'memory' } : withLease(key, id, spent);
  }

  async function fromRedis(key: K, id: Id, takingOver: boolean, spent?: Spent): Promise<Found<V>> {
    const place = store.placeOf(key, floors.epoch);
    const { copy, waited } = await timed(spent, 'redis', store.getOrClaim(place, isCurrent, takingOver));
    if (copy) {
      shelf.put(id, copy);
      return { copy, source: waited ? 'shared' : 'redis' };
    }
    let made: Made<V> | undefined;
    try {
      const fromReplica =
        replica &&
        (await timed(
          spent,
          'replica',
          replica.load((at) => load(key, 'replica', at)),
        ));
      const good = fromReplica && floors.passes(fromReplica.copy);
      made = good ? fromReplica : await timed(spent, 'primary', load(key, 'primary', floors.heard));
      if (made.bytes) shelf.put(id, made.copy);
      return { copy: made.copy, source: good ? 'replica' : 'primary' };
    } finally {
      void store.put(place, made);
    }
  }

  return { peek, read };
}
