import { createCache } from 'async-cache-dedupe';
import { Redis } from 'ioredis';
import type { Library } from './peer.ts';

// Its memory storage is for one process only, so the servers use Redis, as its documentation advises for a shared cache.
export const asyncCacheDedupe: Library = {
  documented({ redisUrl, prefix, ttlSeconds, load }) {
    const options = { client: new Redis(redisUrl), invalidation: { referencesTTL: ttlSeconds } };
    const references = (id: number): string[] => [prefix + id];
    const cache = createCache({ ttl: ttlSeconds, storage: { type: 'redis', options } }).define(
      'page',
      { references },
      load,
    );
    return { read: (id) => cache.page(id), invalidate: (id) => cache.invalidateAll(references(id)) };
  },

  tuned({ redisUrl, ttlSeconds, load }) {
    const options = { client: new Redis(redisUrl, { enableAutoPipelining: true }) };
    const cache = createCache({ ttl: ttlSeconds, storage: { type: 'redis', options } }).define(
      'text',
      { serialize: String },
      load,
    );
    return {
      read: (id) => cache.text(id),
      invalidate: (id) => cache.clear('text', id),
      get: (id) => cache.get('text', `text~${id}`),
      set: (id, text) => cache.set('text', `text~${id}`, text, ttlSeconds),
    };
  },

  alone(tier, { redisUrl, ttlSeconds, capacity, load }) {
    const options = tier === 'redis' ? { client: new Redis(redisUrl) } : { size: capacity };
    const cache = createCache({ ttl: ttlSeconds, storage: { type: tier, options } }).define(
      'item',
      { serialize: String },
      load,
    );
    return (id) => cache.item(id);
  },
};
