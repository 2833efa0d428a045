import { BentoCache, bentostore } from 'bentocache';
import { memoryDriver } from 'bentocache/drivers/memory';
import { redisBusDriver, redisDriver } from 'bentocache/drivers/redis';
import type { Library, Peer, Setup } from './peer.ts';

function create<Value>({ redisUrl, prefix, ttlSeconds, capacity, load }: Setup<Value>, tuned: boolean): Peer {
  const { hostname, port, password } = new URL(redisUrl);
  const connection = { host: hostname, port: Number(port), password, enableAutoPipelining: tuned };
  const store = bentostore()
    .useL1Layer(memoryDriver({ maxItems: capacity, serialize: !tuned }))
    .useL2Layer(redisDriver({ connection }))
    .useBus(redisBusDriver({ connection }));
  const bento = new BentoCache({ default: prefix, prefix, ttl: ttlSeconds * 1000, stores: { [prefix]: store } });
  return {
    read: (id) => bento.getOrSet({ key: String(id), factory: () => load(id) }),
    invalidate: (id) => bento.delete({ key: String(id) }),
  };
}

export const bentocache: Library = {
  documented: (setup) => create(setup, false),
  tuned: (setup) => create(setup, true),
};
