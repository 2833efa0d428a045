import { once } from 'node:events';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { Logger } from 'pino';

export type RedisClient = Redis | Cluster;

const SILENCE_MS = 400;
const RETRY_MS = 250;

/**
 * Redis is optional, so a command fails fast instead of waiting or being sent again. A silent socket is destroyed,
 * and until a new one has shaken hands every command fails at once: the connection is its own circuit breaker.
 */
const FAIL_FAST = {
  connectTimeout: 1000,
  socketTimeout: SILENCE_MS,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  disconnectTimeout: 100,
} satisfies RedisOptions;

/**
 * Commands that are issued together leave in one system call.
 * Unlike ioredis's auto-pipelining, none waits for an earlier batch, which would slow every hand-over of a lock.
 */
class CorkedRedis extends Redis {
  override sendCommand(...command: Parameters<Redis['sendCommand']>): unknown {
    const { stream } = this;
    if (stream?.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return super.sendCommand(...command);
  }
}

export function connectNode(url: string, log: Logger): Redis {
  const options = { enableOfflineQueue: false, retryStrategy: (): number => RETRY_MS };
  return logOutages(new CorkedRedis(url, { ...FAIL_FAST, ...options }), new URL(url).host, log);
}

/** Every node of the cluster is reached with the first URL's credentials and scheme. */
export function connectCluster(urls: [string, ...string[]], log: Logger): Cluster {
  const { username, password, protocol } = new URL(urls[0]);
  const cluster = new Cluster(urls, {
    enableOfflineQueue: false,
    clusterRetryStrategy: () => RETRY_MS,
    slotsRefreshInterval: 1000,
    slotsRefreshTimeout: SILENCE_MS,
    // Enough to follow a slot that is moving, too few to sit out a failover.
    maxRedirections: 2,
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    retryDelayOnTryAgain: 10,
    redisOptions: {
      ...FAIL_FAST,
      commandTimeout: SILENCE_MS,
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password) || undefined,
      tls: protocol === 'rediss:' ? {} : undefined,
    },
  });
  return logOutages(cluster, 'cluster', log);
}

/** Resolves when the first attempt to connect has ended, either way. */
export async function firstAttempt(client: RedisClient): Promise<void> {
  if (client.status !== 'ready') await once(client, 'ready', { signal: AbortSignal.timeout(1000) }).catch(() => {});
}

function logOutages<Client extends RedisClient>(client: Client, redis: string, log: Logger): Client {
  let away = false;
  client.on('error', (error: Error) => {
    if (!away) log.warn({ redis, reason: error.message }, 'Redis is away; working without it');
    away = true;
  });
  client.on('ready', () => {
    if (away) log.info({ redis }, 'Redis is back');
    away = false;
  });
  return client;
}
