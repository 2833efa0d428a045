// Undoes the faults that live inside a server. Every other fault ends with the lab's connections or its processes.
import { Redis } from 'ioredis';
import pg from 'pg';
import type { Topology } from '../topology.ts';
import { until } from '../until.ts';

const PATIENCE_MS = 5000;

/**
 * Runs each statement in turn, on a connection of its own. A server may be starting, and a replica that is catching up
 * cancels queries that are in its way, so they are tried until they go through.
 */
export async function tell(url: string, ...statements: string[]): Promise<void> {
  await until('Postgres', async () => {
    const client = new pg.Client({
      connectionString: url,
      connectionTimeoutMillis: PATIENCE_MS,
      query_timeout: PATIENCE_MS,
    });
    client.on('error', () => {}); // Its queries reject with the cause.
    try {
      await client.connect();
      for (const text of statements) await client.query(text);
      return true;
    } finally {
      await client.end();
    }
  });
}

export const resumeReplay = (url: string): Promise<void> =>
  tell(url, 'ALTER SYSTEM RESET recovery_min_apply_delay', 'SELECT pg_reload_conf(), pg_wal_replay_resume()');

export const allowWrites = (url: string): Promise<void> =>
  tell(url, 'ALTER SYSTEM RESET default_transaction_read_only', 'SELECT pg_reload_conf()');

export async function promoteRedis(url: string): Promise<void> {
  await until('Redis', async () => {
    const redis = new Redis(url, { commandTimeout: PATIENCE_MS, maxRetriesPerRequest: 0 });
    redis.on('error', () => {}); // Its commands reject with the cause.
    try {
      // A cluster chooses its own primaries.
      return (await redis.info('cluster')).includes('cluster_enabled:1') || (await redis.replicaof('NO', 'ONE'));
    } finally {
      redis.disconnect();
    }
  });
}

/** For when a lab has been killed. It is safe to repeat, and a server that is away holds up no other. */
export async function healAll({
  primary,
  replica,
  redis,
}: Pick<Topology, 'primary' | 'replica' | 'redis'>): Promise<void> {
  const healing = [
    allowWrites(primary),
    resumeReplay(replica),
    ...redis.slice(0, 1).map(({ url }) => promoteRedis(url)),
  ];
  await Promise.allSettled(healing);
  await Promise.all(healing);
}
