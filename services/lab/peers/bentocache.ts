import { BentoCache, bentostore } from 'bentocache';
import { MemoryDriver, memoryDriver } from 'bentocache/drivers/memory';
import { redisBusDriver, redisDriver } from 'bentocache/drivers/redis';
import type { Library, Peer, Setup, Writable } from './peer.ts';

/** With `serialize: false`, bentocache 1.6.1 copies an entry from Redis into memory as text, and then throws on reading it. */
class UnserialisedMemory extends MemoryDriver {
  override set(key: string, entry: string, ttl?: number): boolean {
    return super.set(key, typeof entry === 'string' ? JSON.parse(entry) : entry, ttl);
  }
}

function create<Value>(setup: Setup<Value>, tuned: boolean, only?: 'memory' | 'redis'): Peer & Writable {
  const { redisUrl, prefix, ttlSeconds, capacity, load } = setup;
  const { hostname, port, password } = new URL(redisUrl);
  // Auto-pipelining helps concurrent calls, and slows those that come one at a time.
  const connection = { host: hostname, port: Number(port), password, enableAutoPipelining: tuned && !only };
  const memory = memoryDriver({ maxItems: capacity, serialize: !tuned });
  if (tuned) memory.factory = (config) => new UnserialisedMemory(config);
  const store = bentostore();
  if (only !== 'redis') store.useL1Layer(memory);
  if (only !== 'memory') store.useL2Layer(redisDriver({ connection }));
  if (!only) store.useBus(redisBusDriver({ connection }));
  const bento = new BentoCache({ default: prefix, prefix, ttl: ttlSeconds * 1000, stores: { [prefix]: store } });
  return {
    read: (id) => bento.getOrSet({ key: String(id), factory: () => load(id) }),
    invalidate: (id) => bento.delete({ key: String(id) }),
    get: (id) => bento.get({ key: String(id) }),
    set: (id, value) => bento.set({ key: String(id), value }),
  };
}

export const bentocache: Library = {
  documented: (setup) => create(setup, false),
  tuned: (setup) => create(setup, true),
  alone: (tier, setup) => create(setup, true, tier).read,
};
