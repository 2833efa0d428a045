import type { Logger } from 'pino';
import type { Config } from './config.ts';
import { Database } from './db/database.ts';
import { Bus } from './redis/bus.ts';
import { connectCluster, connectNode, firstAttempt, type RedisClient } from './redis/connect.ts';

export type Addresses = Pick<Config, 'DATABASE_URL' | 'REPLICA_URL' | 'REDIS_URL' | 'REDIS_CLUSTER' | 'POOL_SIZE'>;

export interface Connections {
  primary: Database;
  replica: Database | undefined;
  /** The primary again, on one connection that only freshness uses. */
  poller: Database;
  /** The first node also carries the locks and the bus, so their place never depends on the ring. */
  redis: [RedisClient, ...RedisClient[]];
  bus: Bus;
  close(): Promise<void>;
}

/** Opens everything that the service talks to. The timeouts of every outside call are set here and in `redis/connect.ts`. */
export async function openConnections(config: Addresses, log: Logger): Promise<Connections> {
  const { DATABASE_URL, REPLICA_URL, REDIS_URL, REDIS_CLUSTER, POOL_SIZE: poolSize } = config;
  const primary = new Database({ name: 'primary', url: DATABASE_URL, poolSize, waitMs: 1000, statementMs: 1500, log });
  const poller = new Database({
    name: 'poller',
    url: DATABASE_URL,
    poolSize: 1,
    waitMs: 1000,
    statementMs: 30_000,
    log,
  });
  const replica = REPLICA_URL
    ? new Database({ name: 'replica', url: REPLICA_URL, poolSize, waitMs: 400, statementMs: 500, log })
    : undefined;

  const [firstUrl, ...otherUrls] = REDIS_URL;
  const connectFirst = (): RedisClient => (REDIS_CLUSTER ? connectCluster(REDIS_URL, log) : connectNode(firstUrl, log));
  const redis: Connections['redis'] = [
    connectFirst(),
    ...(REDIS_CLUSTER ? [] : otherUrls.map((url) => connectNode(url, log))),
  ];
  const subscriber = connectFirst();
  const bus = new Bus(redis[0], subscriber);
  await Promise.all([...redis, subscriber].map(firstAttempt));

  async function close(): Promise<void> {
    bus.close();
    for (const client of [...redis, subscriber]) client.disconnect();
    await Promise.all([primary.close(), poller.close(), replica?.close()]);
  }

  return { primary, replica, poller, redis, bus, close };
}
