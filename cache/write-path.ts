// The write path begins after the user's own commit: poll, mend the copy if the writer can, pass the barrier.
import type { Copy, Label, Made } from './copy.ts';
import type { Barrier } from './freshness/barrier.ts';
import type { Floors } from './freshness/floors.ts';
import { OUTWAIT_MS } from './freshness/lease.ts';
import type { Poller } from './freshness/poller.ts';
import { idOf } from './keys.ts';
import type { Shelf } from './memory.ts';
import type { Store } from './redis/store.ts';
import type { Cache, Events, Key, Kind, SyncOutcome } from './types.ts';

export function syncer(poller: Poller, barrier: Barrier, { onSync }: Events): Cache['sync'] {
  return async (xid) => {
    const began = performance.now();
    const outcome = await new Promise<SyncOutcome>((resolve) => {
      // Whatever fails, time settles it: a lease that predates the commit has ended by then, this instance's too.
      const timer = setTimeout(resolve, OUTWAIT_MS, 'outwaited');
      poller
        .past(Number(xid))
        .then(() => barrier.pass())
        .then((passed) => {
          clearTimeout(timer);
          resolve(passed);
        })
        .catch(() => {});
    });
    onSync?.(outcome, performance.now() - began);
  };
}

export interface RefreshParts<V> {
  floors: Floors;
  poller: Poller;
  shelf: Shelf<V>;
  store: Store<V>;
  make(label: Label, value: V): Made<V>;
}

/** Mending saves a miss. Freshness does not depend on it: that is the barrier's job. */
export function refresher<K extends Key, V>(parts: RefreshParts<V>): Kind<K, V>['refresh'] {
  const { floors, poller, shelf, store, make } = parts;

  return async (key, xid, patch) => {
    const [id, own] = [idOf(key), Number(xid)];
    if (!poller.hasSeen(own)) await poller.past(own).catch(() => {});
    if (!poller.hasSeen(own)) return;
    const place = store.placeOf(key, floors.epoch);

    // The floors are complete through the last poll, so a copy that lacks only this change can take that poll's tick.
    function mend(copy: Copy<V> | undefined): boolean {
      if (!copy || !floors.passesWithout(copy, own)) return false;
      const value = floors.passes(copy) ? undefined : patch(copy.value);
      const made = value === undefined ? undefined : make({ ...copy, stamp: floors.polled }, value);
      if (!made?.bytes) return true;
      shelf.put(id, made.copy);
      void store.put(place, made);
      return true;
    }

    if (!mend(shelf.get(id))) mend(await store.get(place));
  };
}
