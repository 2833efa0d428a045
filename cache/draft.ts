import { AsyncLocalStorage } from 'node:async_hooks';
import type { Copy, Label } from './copy.ts';
import type { Floors } from './freshness/floors.ts';

const MAX_NESTING = 32;

const storage = new AsyncLocalStorage<Draft>();
/** While no loader runs, a hit need not look up its context. */
let running = 0;

/** The label of a copy whose loader is still running. A `get` inside the loader finds it by its async context. */
export class Draft {
  readonly tags = new Set<number>();
  /** False once the value depends on something that no tag names. */
  keepable = true;
  open = true;
  readonly #name: string;
  readonly #floors: Floors;
  readonly #epoch: string;
  readonly #outer = Draft.current();
  readonly #depth: number = this.#outer ? this.#outer.#depth + 1 : 0;
  readonly #ttlMs: number;
  readonly #stamp: number;
  readonly #inner: Copy[] = [];
  #loadedAt = Date.now();

  static current(): Draft | undefined {
    const draft = running > 0 ? storage.getStore() : undefined;
    return draft?.open ? draft : undefined;
  }

  /** `stamp` is a tick that the loader's server had reached before the load begins. */
  constructor(name: string, floors: Floors, stamp: number, ttlMs: number) {
    if (this.#depth > MAX_NESTING) throw new RangeError(`Loaders are nested over ${MAX_NESTING} deep, at ${name}.`);
    this.#name = name;
    this.#floors = floors;
    this.#epoch = floors.epoch;
    this.#stamp = stamp;
    this.#ttlMs = ttlMs;
  }

  get label(): Label {
    // An old copy that still passes is as good as a new one. Its own stamp would put this copy below its floors for ever.
    const stamp = this.#inner.reduce(
      (least, inner) => Math.min(least, this.#floors.currentThrough(inner)),
      this.#stamp,
    );
    return { epoch: this.#epoch, stamp, loadedAt: this.#loadedAt, tags: [...this.tags] };
  }

  async run<V>(loader: () => V | PromiseLike<V>): Promise<V> {
    running++;
    try {
      return await storage.run(this, async () => await loader());
    } finally {
      this.open = false;
      running--;
    }
  }

  /** Whether this load is `name`'s, or is part of it. */
  isInside(name: string): boolean {
    return this.#name === name || (this.#outer?.isInside(name) ?? false);
  }

  /** Takes on the tags, the stamp and the expiry of a copy that the loader was given. */
  adopt(inner: Copy, floors: Floors, expiresAt: number): void {
    if (floors !== this.#floors || inner.epoch !== this.#epoch || inner.stamp < 0) this.keepable = false;
    for (const tag of inner.tags) this.tags.add(tag);
    this.#inner.push(inner);
    this.#loadedAt = Math.min(this.#loadedAt, expiresAt - this.#ttlMs);
  }
}
