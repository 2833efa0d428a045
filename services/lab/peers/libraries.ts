import { asyncCacheDedupe } from './async-cache-dedupe.ts';
import { bentocache } from './bentocache.ts';
import { cacheManager } from './cache-manager.ts';
import { ioredis } from './ioredis.ts';
import type { Library } from './peer.ts';

export const LIBRARIES: Record<string, Library> = {
  ioredis,
  bentocache,
  'cache-manager': cacheManager,
  'async-cache-dedupe': asyncCacheDedupe,
};
