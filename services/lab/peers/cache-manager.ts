import KeyvRedis from '@keyv/redis';
import { createCache } from 'cache-manager';
import { CacheableMemory, createKeyv } from 'cacheable';
import { Keyv } from 'keyv';
import type { Library, Peer, Setup, Writable } from './peer.ts';

function create<Value>({ prefix, ttlSeconds, load }: Setup<Value>, ...stores: Keyv[]): Peer & Writable {
  const cache = createCache({ ttl: ttlSeconds * 1000, stores });
  return {
    read: (id) => cache.wrap(prefix + id, () => load(id)),
    invalidate: (id) => cache.del(prefix + id),
    get: (id) => cache.get(prefix + id),
    set: (id, text) => cache.set(prefix + id, text),
  };
}

const redis = ({ redisUrl }: Setup<unknown>): Keyv => new Keyv({ store: new KeyvRedis(redisUrl) });
/** It neither serialises nor clones. */
const bareMemory = ({ capacity }: Setup<unknown>): Keyv => createKeyv({ lruSize: capacity, useClone: false });

export const cacheManager: Library = {
  documented: (setup) =>
    create(setup, new Keyv({ store: new CacheableMemory({ lruSize: setup.capacity }) }), redis(setup)),
  tuned: (setup) => create(setup, bareMemory(setup), redis(setup)),
  alone: (tier, setup) => create(setup, tier === 'redis' ? redis(setup) : bareMemory(setup)).read,
};
