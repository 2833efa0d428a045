import KeyvRedis from '@keyv/redis';
import { createCache } from 'cache-manager';
import { CacheableMemory, createKeyv } from 'cacheable';
import { Keyv } from 'keyv';
import type { Library, Peer, Setup } from './peer.ts';

function create<Value>({ redisUrl, prefix, ttlSeconds, load }: Setup<Value>, memory: Keyv): Peer {
  const cache = createCache({ ttl: ttlSeconds * 1000, stores: [memory, new Keyv({ store: new KeyvRedis(redisUrl) })] });
  return {
    read: (id) => cache.wrap(prefix + id, () => load(id)),
    invalidate: (id) => cache.del(prefix + id),
  };
}

export const cacheManager: Library = {
  documented: (setup) => create(setup, new Keyv({ store: new CacheableMemory({ lruSize: setup.capacity }) })),
  // This memory tier neither serialises nor clones.
  tuned: (setup) => create(setup, createKeyv({ lruSize: setup.capacity, useClone: false })),
};
