// The one place where the parts meet. A switch picks a part here; it is never a branch in the read or write path.
import type { Logger } from 'pino';
import type { Copy } from './cache/copy.ts';
import { separateFlights, sharedFlights } from './cache/flights.ts';
import { LruMemory, noMemory } from './cache/memory.ts';
import { modulo, type Placement, ring } from './cache/placement.ts';
import { type Read, readPath } from './cache/read-path.ts';
import { type RedisNode, redisNode } from './cache/redis-node.ts';
import { RedisStore } from './cache/redis-store.ts';
import { noStore } from './cache/store.ts';
import { writePath } from './cache/write-path.ts';
import type { Change } from './catalog/change.ts';
import { committer, type Result } from './catalog/commit.ts';
import { loadInEightQueries, loadInOneQuery, SECTIONS } from './catalog/page.ts';
import { type Search, searcher } from './catalog/search.ts';
import type { Config } from './config.ts';
import type { Connections } from './connections.ts';
import { noReplica, optionalReplica } from './db/replica.ts';
import { Freshness } from './freshness/freshness.ts';
import { noLock, RedisLock } from './lock/lock.ts';
import type { Metrics } from './metrics.ts';
import { Switchboard } from './switches/switchboard.ts';
import { STAGES, type Switches } from './switches/switches.ts';

/** What the routes call, as the switches in force have composed it. */
export interface Catalog {
  read: Read;
  /** A cached copy that was current when the floors were last certain. */
  readUnverified(id: number): Promise<Copy | undefined>;
  write(change: Change): Promise<Result>;
  search: Search;
  queriesPerLoad: number;
  memoryBytes(): number;
}

export interface Parts {
  /** Replaced whenever a switch changes. */
  catalog: Catalog;
  freshness: Freshness;
  switchboard: Switchboard;
}

export function wire(config: Config, connections: Connections, metrics: Metrics, log: Logger): Parts {
  const { primary, poller, redis, bus } = connections;
  const freshness = new Freshness(poller, bus, log, metrics.onBarrier);
  const redisLock = new RedisLock(redis[0], bus, { onWait: metrics.onLockWait });
  const replica = connections.replica ? optionalReplica(connections.replica, log) : noReplica;
  const nodes = redis.map((client, n) => [`node${n}`, redisNode(client)] as const);

  function placement(switches: Switches): Placement<RedisNode> {
    const active = new Map(nodes.slice(0, switches.cacheNodes));
    const [first] = active.values();
    return active.size === 1 ? () => first as RedisNode : { ring, modulo }[switches.placement](active);
  }

  function compose(switches: Switches): Catalog {
    const on = (name: keyof Switches): boolean => switches[name] === 'on';
    const ttlMs = switches.ttlSeconds * 1000;
    const guard = on('guard') ? freshness : freshness.withoutGuard();
    const memory = on('memory') ? new LruMemory(config.MEMORY_CACHE_MB * 2 ** 20, ttlMs) : noMemory;
    const store = on('cache')
      ? new RedisStore({ place: placement(switches), ttlMs, shareLoads: on('share') })
      : noStore;
    const write = writePath({ guard, memory, store, lock: on('lock') ? redisLock : noLock });
    const commit = committer(primary, on('refresh'), metrics.onCommit);

    return {
      read: readPath({
        guard,
        memory,
        flights: on('share') ? sharedFlights() : separateFlights(),
        store,
        replica: on('replica') ? replica : noReplica,
        primary,
        load: on('oneQuery') ? loadInOneQuery : loadInEightQueries,
      }),
      readUnverified: async (id) => {
        const floor = freshness.lastKnownFloor(id);
        return memory.get(id, floor) ?? store.get(id, floor);
      },
      write: (change) => write(change.id, () => commit(change)),
      search: searcher(switches.replica === 'off' ? noReplica : replica, primary),
      queriesPerLoad: on('oneQuery') ? 1 : SECTIONS.length,
      memoryBytes: () => memory.bytes,
    };
  }

  const defaults: Switches = {
    ...STAGES[config.STAGE],
    ttlSeconds: config.TTL_SECONDS,
    cacheNodes: config.CACHE_NODES,
    placement: 'ring',
  };
  const switchboard = new Switchboard(primary, defaults, (switches) => {
    log.info({ switches }, 'switches changed');
    parts.catalog = compose(switches);
  });
  const parts: Parts = { catalog: compose(defaults), freshness, switchboard };
  return parts;
}
