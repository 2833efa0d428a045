import type { Logger } from 'pino';
import { type Cache, connect } from 'shelflife/cache';
import { shapeOf } from './catalog/shape.ts';
import { catalogOptions } from './catalog/watch.ts';
import type { Config } from './config.ts';
import { Database, MAX_WAITING } from './db/database.ts';
import type { Metrics } from './metrics.ts';

export interface Databases {
  primary: Database;
  /** The primary again, for writes alone, so that writes which are blocked never use up what reads need. */
  writer: Database;
  replica: Database | undefined;
}

export interface Connections extends Databases {
  cache: Cache;
  /** The `version` of what is cached. */
  shape: string;
  close(): Promise<void>;
}

/** The timeouts of every query that the shop makes are set here. */
export function openDatabases({ DATABASE_URL, REPLICA_URL, POOL_SIZE: poolSize }: Config, log: Logger): Databases {
  const onPrimary = { name: 'primary', url: DATABASE_URL, poolSize, waitMs: 1000, statementMs: 1500, log };
  return {
    primary: new Database(onPrimary),
    writer: new Database(onPrimary),
    replica: REPLICA_URL
      ? new Database({ name: 'replica', url: REPLICA_URL, poolSize, waitMs: 400, statementMs: 500, log })
      : undefined,
  };
}

/** Opens everything that the service talks to. */
export async function openConnections(config: Config, metrics: Metrics, log: Logger): Promise<Connections> {
  const databases = openDatabases(config, log);
  const closeDatabases = (): Promise<unknown> => Promise.all(Object.values(databases).map((each) => each?.close()));
  try {
    const shape = await shapeOf(databases.primary);
    const cache = await connect({
      ...(await catalogOptions(databases.primary)),
      postgres: config.DATABASE_URL,
      replica: config.REPLICA_URL,
      redis: config.REDIS_URL,
      cluster: config.REDIS_CLUSTER,
      memoryMb: config.MEMORY_CACHE_MB,
      // The pool has its own line, with a shorter wait.
      maxUncachedLoads: MAX_WAITING,
      logger: log,
      onSync: metrics.onBarrier,
      onLock: metrics.onLockWait,
    });
    return { ...databases, cache, shape, close: () => Promise.all([cache.close(), closeDatabases()]).then(() => {}) };
  } catch (error) {
    await closeDatabases();
    throw error;
  }
}
