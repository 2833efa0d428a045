import { once } from 'node:events';
import { type Cache, type ConnectOptions, connect, type Kind, type KindOptions, type Loader } from 'shelflife/cache';
import { loadInEightQueries, type Page, pageCodec } from '../../../api/src/catalog/page.ts';
import { catalogOptions } from '../../../api/src/catalog/watch.ts';
import { Failure } from '../failure.ts';
import { healReplica, replicaCaughtUp, replicaPaused } from '../faults/replica.ts';
import type { Block } from '../report.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';

export interface LessonOptions {
  capacity?: number;
  keys?: string;
  nodes?: number;
  points?: number;
}

/** A page shows the conclusion first, so it uses no term that it does not explain. */
export interface Verdict {
  ok: boolean;
  conclusion: string;
}

export type Lesson = (classroom: Classroom, options: LessonOptions) => Promise<Verdict>;

export type Pages = Kind<number, Page>;

const OWNER = 'lesson';
/** Longer than any lesson. A lesson's copies are left in Redis to expire. */
const TTL_SECONDS = 60;

/** What a lesson works with. It keeps what the lesson has found so far, and undoes what the lesson did. */
export class Classroom {
  readonly stack: Stack;
  readonly run: Run;
  readonly blocks: Block[] = [];
  readonly data: object = {};
  readonly #instances: Cache[] = [];
  #kinds = 0;
  #pausedReplica = false;

  constructor(stack: Stack, run: Run) {
    this.stack = stack;
    this.run = run;
  }

  /** Says what comes next, or throws if the run has been stopped. */
  step(text: string, secondsLeft?: number): void {
    this.run.signal.throwIfAborted();
    this.run.say(text, secondsLeft);
  }

  show(...blocks: Block[]): void {
    this.blocks.push(...blocks);
  }

  /** Adds to the lesson's JSON. */
  record(data: object): void {
    Object.assign(this.data, data);
  }

  /** One more instance of the shop's cache, inside the lab, where a lesson can hold it up. Writers wait for it too. */
  async newInstance(options: Partial<ConnectOptions> = {}): Promise<Cache> {
    const { topology, settings, primary, log } = this.stack;
    const cache = await connect({
      ...(await catalogOptions(primary)),
      postgres: topology.primary,
      redis: settings.REDIS_CLUSTER ? topology.redis.map(({ url }) => url) : this.stack.redisUrl(0),
      cluster: settings.REDIS_CLUSTER,
      memoryMb: 0,
      logger: log,
      ...options,
    });
    this.#instances.push(cache);
    if (cache.status().redis.includes(false)) throw new Failure('This lesson needs Redis, which does not answer.');
    return cache;
  }

  /** Product pages under a new name, so that nobody else reads or fills them. Instances given the result share them. */
  newPages(
    options: KindOptions<Page> = {},
    loader: Loader<number, Page> = (id, uses) => loadInEightQueries(this.stack.primary, id, uses),
  ): (instance: Cache) => Pages {
    const name = `lesson-${this.run.id}-${this.#kinds++}`;
    return (instance) => instance.define(name, { ttlSeconds: TTL_SECONDS, codec: pageCodec, ...options }, loader);
  }

  /** A product that is removed afterwards. */
  newProduct(name: string, stock = 0): Promise<number> {
    return this.stack.createProduct(OWNER, { name, priceCents: 1000, stock });
  }

  /** Runs `work` while the replica stands still at the present, and then lets it catch up. */
  async withReplicaPaused<T>(work: () => Promise<T>): Promise<T> {
    await this.replicaCaughtUp();
    this.#pausedReplica = true;
    const resume = await replicaPaused.start(this.stack);
    const result = await work();
    await resume();
    await this.replicaCaughtUp();
    return result;
  }

  /** Fails at once if the replica is down, and gives up on Stop. */
  async replicaCaughtUp(): Promise<void> {
    const { signal } = this.run;
    await this.stack.replica.query({ text: 'SELECT' });
    if (!signal.aborted) await Promise.race([replicaCaughtUp(this.stack), once(signal, 'abort')]);
    signal.throwIfAborted();
  }

  async tidy(): Promise<void> {
    await Promise.all([
      ...this.#instances.map((instance) => instance.close()),
      this.#pausedReplica && healReplica(this.stack),
      this.stack.removeProducts(OWNER),
    ]);
  }
}
