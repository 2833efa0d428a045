import { isIP } from 'node:net';
import { Cluster, Redis, type RedisOptions } from 'ioredis';

export type RedisClient = Redis | Cluster;

const SILENCE_MS = 400;
const RETRY_MS = 250;

/**
 * Redis is optional, so a command fails fast instead of waiting or being sent again. A silent socket is destroyed,
 * and until a new one has shaken hands every command fails at once.
 */
const FAIL_FAST = {
  connectTimeout: 1000,
  socketTimeout: SILENCE_MS,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  disconnectTimeout: 100,
} satisfies RedisOptions;

/**
 * Commands that are issued in one turn of the event loop leave in one system call. While they come one to a turn, each
 * leaves at once. Unlike ioredis's auto-pipelining, none waits for an earlier batch, which would slow every hand-over
 * of a lock.
 */
class CorkedRedis extends Redis {
  #inThisTurn = 0;
  #inLastTurn = 0;

  override sendCommand(...command: Parameters<Redis['sendCommand']>): unknown {
    if (++this.#inThisTurn === 1) setImmediate(() => this.#endTurn());
    if (Math.max(this.#inThisTurn, this.#inLastTurn) > 1 && this.stream?.writableCorked === 0) this.stream.cork();
    return super.sendCommand(...command);
  }

  #endTurn(): void {
    [this.#inLastTurn, this.#inThisTurn] = [this.#inThisTurn, 0];
    this.stream?.uncork();
  }
}

/** Node sends no server name unless it is given one, and an address is not a name. */
function tlsFor({ protocol, hostname }: URL): RedisOptions['tls'] {
  if (protocol !== 'rediss:') return undefined;
  return isIP(hostname.replace(/^\[|\]$/g, '')) ? {} : { servername: hostname };
}

export function nodeClient(url: string): Redis {
  const tls = tlsFor(new URL(url));
  return new CorkedRedis(url, {
    ...FAIL_FAST,
    ...(tls && { tls }),
    enableOfflineQueue: false,
    retryStrategy: () => RETRY_MS,
  });
}

/** Every node of the cluster is reached with the first URL's credentials and scheme. */
export function clusterClient(urls: string[]): Cluster {
  const first = new URL(urls[0] as string);
  return new Cluster(urls, {
    enableOfflineQueue: false,
    clusterRetryStrategy: () => RETRY_MS,
    slotsRefreshInterval: 1000,
    slotsRefreshTimeout: SILENCE_MS,
    // Enough to follow a slot that is moving, too few to sit out a failover.
    maxRedirections: 2,
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    retryDelayOnTryAgain: 10,
    // By default ioredis swaps each name for its address, which the certificate does not list.
    dnsLookup: (name, resolved) => resolved(null, name),
    redisOptions: {
      ...FAIL_FAST,
      commandTimeout: SILENCE_MS,
      username: decodeURIComponent(first.username) || undefined,
      password: decodeURIComponent(first.password) || undefined,
      tls: tlsFor(first),
    },
  });
}
