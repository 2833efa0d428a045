import { once } from 'node:events';
import { setImmediate as afterIo, setTimeout as sleep } from 'node:timers/promises';
import DataLoader from 'dataloader';
import { Cluster } from 'ioredis';
import { Outage } from '../outage.ts';
import type { Logger } from '../types.ts';
import { within } from '../within.ts';
import { clusterClient, nodeClient, type RedisClient } from './client.ts';
import { defineScripts, type Scripts } from './scripts.ts';

const PROBE_MS = 250;
/** A Redis that takes longer than this several times running is worth less than the database. */
const [SLOW_MS, SLOW_PROBES] = [50, 3];
const FIRST_ATTEMPT_MS = 1000;
const MAX_BATCH = 1000;
/** How Redis says that an ACL or a full memory stands in a command's way, in a script or out of one. */
const REFUSAL = /^(NOPERM|OOM)|ACL failure|user executing the script/;

/** One Redis server, or a whole Redis Cluster. While it is dead, slow or read-only it is not `usable`. */
export class RedisNode {
  readonly client: RedisClient;
  readonly scripts: Scripts;
  /** Opens another connection to the same place. */
  readonly open: () => RedisClient;
  /** Called when the address may now lead to another server. */
  onMoved = (): void => {};
  readonly #outage: Outage;
  /** The commands that Redis refused when they were last sent. It is still used for the rest. */
  readonly #refused = new Set<string>();
  #away = false;
  readonly #closed = new AbortController();
  /** Reads that are asked for together share one MGET. */
  readonly #reads = new DataLoader<string, Buffer | null>((keys) => this.client.mgetBuffer(keys as string[]), {
    cache: false,
    maxBatchSize: MAX_BATCH,
    batchScheduleFn: queueMicrotask,
  });

  constructor(open: () => RedisClient, name: string, log: Logger) {
    this.open = open;
    this.client = open();
    this.scripts = defineScripts(this.client);
    for (const [name, script] of Object.entries<(...args: never[]) => Promise<unknown>>(this.scripts))
      Object.assign(this.scripts, { [name]: (...args: never[]) => this.heed(name, script(...args)) });
    this.#outage = new Outage(log, 'Redis is away or refusing; working without it', 'Redis is back', { redis: name });
    this.client.on('error', (error: Error & { lastNodeError?: Error }) => this.#fail(error.lastNodeError ?? error));
  }

  get usable(): boolean {
    return this.client.status === 'ready' && !this.#away;
  }

  /** Resolves when the first attempt to connect has ended, either way. */
  async start(): Promise<void> {
    await once(this.client, 'ready', { signal: AbortSignal.timeout(FIRST_ATTEMPT_MS) }).catch(() => {});
    void this.#watch();
  }

  get(key: string): Promise<Buffer | null> {
    return this.client instanceof Cluster ? this.client.getBuffer(key) : this.#reads.load(key);
  }

  /** Callers do without a command that fails, so a refusal is logged here. */
  heed<T>(command: string, reply: Promise<T>): Promise<T> {
    reply.then(
      () => this.#refused.delete(command),
      (error: Error) => {
        if (!REFUSAL.test(error.message)) return;
        this.#refused.add(command);
        this.#outage.begin(error);
      },
    );
    return reply;
  }

  /** Copies and releases that are on their way get a moment to arrive. */
  async close(): Promise<void> {
    this.#closed.abort();
    if (this.usable) await within(this.client.ping(), 2 * SLOW_MS).catch(() => {});
    this.client.disconnect();
  }

  async #watch(): Promise<void> {
    const { signal } = this.#closed;
    for (let late = 0; !signal.aborted;) {
      try {
        late = (await this.#isPrompt()) ? 0 : late + 1;
        if (late === 0) this.#recover();
        if (late >= SLOW_PROBES) this.#fail(`It takes over ${SLOW_MS} ms to answer.`);
      } catch (error) {
        if (signal.aborted) return;
        this.#fail(error);
        if ((error as Error).message.startsWith('READONLY')) this.#reconnect();
      }
      if (late === 0 || this.#away) await sleep(PROBE_MS, undefined, { signal }).catch(() => {});
    }
  }

  #fail(cause: unknown): void {
    this.#away = true;
    this.#outage.begin(cause);
  }

  #recover(): void {
    if (this.#away) this.#refused.clear();
    this.#away = false;
    if (this.#refused.size === 0) this.#outage.end();
  }

  /** The probe is a write that leaves nothing behind. A cluster deals with its own failovers, so it is only timed. */
  async #isPrompt(): Promise<boolean> {
    const { client } = this;
    if (client.status !== 'ready') throw new Error('The connection is closed.');
    const probe =
      client instanceof Cluster
        ? Promise.allSettled(client.nodes('master').map((master) => master.ping()))
        : client.del('shelflife:probe');
    const answered = probe.then(() => true);
    // A busy event loop is not a slow Redis: the probe has left before the clock starts, and a reply that has come is read.
    answered.catch(() => {});
    await afterIo();
    return (await within(answered, SLOW_MS)) ?? Promise.race([answered, afterIo(false)]);
  }

  /** After a failover, old connections stay with the server that is now a replica. */
  #reconnect(): void {
    this.client.disconnect(true);
    this.onMoved();
  }
}

export async function openNodes(urls: string[], cluster: boolean, log: Logger): Promise<RedisNode[]> {
  const nodes =
    cluster && urls.length > 0
      ? [new RedisNode(() => clusterClient(urls), 'cluster', log)]
      : urls.map((url) => new RedisNode(() => nodeClient(url), new URL(url).host, log));
  await Promise.all(nodes.map((node) => node.start()));
  return nodes;
}
