import { isDeepStrictEqual } from 'node:util';
import type { Copy, Made } from './copy.ts';
import type { Floors } from './freshness/floors.ts';
import type { Poller } from './freshness/poller.ts';

/** More than this at once are skipped, so that checking never takes the loader's pool. */
const MAX_RUNNING = 8;

export interface VerifyParts<K, V> {
  share: number;
  floors: Floors;
  poller: Poller;
  reload(key: K): Promise<Made<V>>;
  onMismatch(key: K): void;
}

/** Loads a share of hits again, in the background, and reports those that differ with no change to explain it. */
export function verifier<K, V>(parts: VerifyParts<K, V>): (key: K, copy: Copy<V>) => void {
  const { share, floors, poller, reload, onMismatch } = parts;
  const running = new Set<Copy<V>>();

  async function verify(key: K, copy: Copy<V>): Promise<void> {
    if (isDeepStrictEqual((await reload(key)).copy.value, copy.value)) return;
    // Any change that the new load saw is in the floors after this.
    await poller.poll();
    if (floors.passes(copy)) onMismatch(key);
  }

  return (key, copy) => {
    if (Math.random() >= share || running.size >= MAX_RUNNING || running.has(copy)) return;
    running.add(copy);
    verify(key, copy)
      .catch(() => {}) // A load that fails proves nothing, and no caller is waiting for it.
      .finally(() => running.delete(copy));
  };
}
