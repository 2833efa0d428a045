// The write path of every stage: take the lock, commit, mend the cache, pass the barrier.
import type { Changes, Guard, PageVersion } from '../freshness/freshness.ts';
import type { Lock } from '../lock/lock.ts';
import type { Memory } from './memory.ts';
import type { Store } from './store.ts';

/** Turns the body of a page's previous version into the body of `version`. */
export type Patch = (previous: Buffer, version: number) => Buffer;

export interface Committed {
  /** Every page that the transaction changed, not only the one that was asked for. */
  changes: Changes;
  /** For the page that was asked for, when the writer knows exactly what changed in it. */
  patch?: Patch;
}

export interface WriteParts {
  guard: Guard;
  lock: Lock;
  memory: Memory;
  store: Store;
}

/** `id` is the page being written, or undefined for a new one. When this resolves, the write may be acknowledged. */
export type Write = <T extends Committed>(id: number | undefined, commit: () => Promise<T>) => Promise<T>;

export function writePath({ guard, lock, memory, store }: WriteParts): Write {
  async function write<T extends Committed>(id: number | undefined, commit: () => Promise<T>): Promise<T> {
    const result = await (id === undefined ? commit() : lock.around(id, commit));
    const { changes, patch } = result;
    if (changes.pages.length === 0) return result;

    // Mending saves misses and space. Freshness does not depend on it: that is the barrier's job.
    const epoch = changes.epoch ?? '';
    const mending = changes.pages.map((page) =>
      patch && page[0] === id ? refresh(page, epoch, patch) : drop(page, epoch),
    );
    await Promise.all([...mending, guard.barrier(changes)]);
    return result;
  }

  async function refresh(page: PageVersion, epoch: string, patch: Patch): Promise<void> {
    const [id, version] = page;
    const previous = { epoch, version: version - 1 };
    const held = memory.get(id, previous) ?? (await store.get(id, previous));
    if (!held) return drop(page, epoch);
    if (held.version >= version) return;
    const copy = { ...held, version, body: patch(held.body, version) };
    memory.put(id, copy);
    void store.put(id, copy);
  }

  function drop([id]: PageVersion, epoch: string): Promise<void> {
    memory.drop(id);
    return store.drop(id, epoch);
  }

  return write;
}
