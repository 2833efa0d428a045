import { Redis } from 'ioredis';
import type { Library } from './peer.ts';

export const ioredis: Library = {
  documented({ redisUrl, prefix, ttlSeconds, load }) {
    const redis = new Redis(redisUrl, { keyPrefix: prefix });
    return {
      async read(id) {
        const cached = await redis.get(String(id));
        if (cached) return JSON.parse(cached);
        const page = await load(id);
        await redis.set(String(id), JSON.stringify(page), 'EX', ttlSeconds);
        return page;
      },
      invalidate: (id) => redis.del(String(id)),
    };
  },

  tuned({ redisUrl, prefix, ttlSeconds, load }) {
    const redis = new Redis(redisUrl, { enableAutoPipelining: true });
    async function fill(id: number): Promise<string> {
      const text = await load(id);
      void redis.set(prefix + id, text, 'EX', ttlSeconds);
      return text;
    }
    return {
      read: async (id) => (await redis.getBuffer(prefix + id)) ?? fill(id),
      invalidate: (id) => redis.del(prefix + id),
      get: (id) => redis.get(prefix + id),
      set: (id, text) => redis.set(prefix + id, text, 'EX', ttlSeconds),
    };
  },

  alone: (tier, setup) => (tier === 'redis' ? ioredis.documented(setup).read : undefined),
};
