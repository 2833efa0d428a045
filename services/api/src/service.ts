import type { FastifyInstance } from 'fastify';
import type pg from 'pg';
import type { Logger } from 'pino';
import { seedCatalog } from './catalog/seed.ts';
import type { Config } from './config.ts';
import { type Connections, openConnections } from './connections.ts';
import { migrate } from './db/migrate.ts';
import { refusePooler } from './db/pooler.ts';
import { createApp } from './http/app.ts';
import { Metrics } from './metrics.ts';
import { SettingsError } from './settings.ts';
import { STAGE_NAMES, stageOf } from './switches/switches.ts';
import { type Parts, wire } from './wiring.ts';

export interface Service {
  url: string;
  app: FastifyInstance;
  parts: Parts;
  connections: Connections;
  /** Finishes the requests in progress, gives up the lease, and closes every connection. */
  close(): Promise<void>;
}

/** Starts one instance. */
export async function startService(config: Config, log: Logger): Promise<Service> {
  await Promise.all((['DATABASE_URL', 'REPLICA_URL'] as const).map((name) => refusePooler(name, config[name], log)));
  const metrics = new Metrics();
  const seed = (client: pg.Client): Promise<string[] | undefined> => seedCatalog(client, config.CATALOG_SIZE, log);
  const connections = await migrate(config.DATABASE_URL, new URL('.', import.meta.url), seed)
    .then(() => openConnections(config, metrics, log))
    .catch((cause: Error) => {
      throw new SettingsError(`DATABASE_URL: cannot prepare the database: ${cause.message}`, { cause });
    });
  const parts = wire(config, connections, metrics, log);
  addGauges(metrics, parts, connections);
  const app = await createApp({
    config,
    parts,
    primary: connections.primary,
    metrics,
    log,
    redisNodes: connections.cache.status().redis.length,
  });

  async function close(): Promise<void> {
    await app.close();
    parts.switchboard.close();
    await connections.close();
  }

  try {
    // The first sync of an instance that has just joined waits out a lease, which no request should have to.
    await Promise.all([parts.switchboard.sync(), parts.cache.sync(), app.ready()]);
    const url = await app.listen({ host: config.HOST, port: config.PORT, backlog: 4096 });
    return { url, app, parts, connections, close };
  } catch (error) {
    await close();
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    throw new SettingsError(`Port ${config.PORT} is in use. Set PORT to a free one.`);
  }
}

function addGauges(metrics: Metrics, parts: Parts, { primary, writer }: Connections): void {
  const { cache, switchboard } = parts;
  const inPools = (count: (pool: pg.Pool) => number): number => count(primary.pool) + count(writer.pool);
  const stages = (): Record<string, number> =>
    Object.fromEntries(
      [...STAGE_NAMES, 'custom'].map((stage) => [stage, Number(stage === stageOf(switchboard.current))]),
    );
  const nodes = (): Record<string, number> =>
    Object.fromEntries(cache.status().redis.map((usable, n) => [`node${n}`, Number(usable)]));
  const clients = (): Record<string, number> => ({
    busy: inPools((pool) => pool.totalCount - pool.idleCount),
    idle: inPools((pool) => pool.idleCount),
    waiting: inPools((pool) => pool.waitingCount),
  });

  metrics.gauge('stage', '1 for the stage in force.', stages, 'stage');
  metrics.gauge('ttl_seconds', 'The TTL in force.', () => switchboard.current.ttlSeconds);
  metrics.gauge('cache_nodes', 'Redis nodes that hold pages.', () => switchboard.current.cacheNodes);
  metrics.gauge('lease_held', '1 while this instance can tell which pages are current.', () =>
    Number(cache.status().leased),
  );
  metrics.gauge('memory_cache_bytes', 'Size of the in-process tier.', () => cache.status().memoryBytes);
  metrics.gauge('redis_connected', '1 for each Redis node that answers this instance.', nodes, 'node');
  metrics.gauge('pool_clients', 'Connections to the primary, and requests that wait for one.', clients, 'state');
}
