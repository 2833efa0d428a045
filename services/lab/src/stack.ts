import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { ProductFields } from '../../api/src/catalog/change.ts';
import { Database } from '../../api/src/db/database.ts';
import type { SwitchChange, SwitchState } from '../../api/src/http/switch-routes.ts';
import { ApiClient } from './api-client.ts';
import { Failure } from './failure.ts';
import type { Processes } from './launcher/local-stack.ts';
import type { Settings } from './settings.ts';
import type { Topology } from './topology.ts';

/** The lab keeps its own things in a schema of its own. */
const LAB_SCHEMA = [
  'CREATE SCHEMA IF NOT EXISTS lab',
  'CREATE EXTENSION IF NOT EXISTS pg_stat_statements SCHEMA lab',
  'CREATE TABLE IF NOT EXISTS lab.products (claim uuid PRIMARY KEY, owner text NOT NULL, name text NOT NULL, above integer NOT NULL, id integer)',
  'CREATE TABLE IF NOT EXISTS lab.memory (name text PRIMARY KEY, value jsonb NOT NULL)',
];

export interface StackParts {
  topology: Topology;
  settings: Settings;
  /** The path of the k6 program. */
  k6: string;
  /** Missing in compose, where the lab cannot start or stop anything. */
  processes?: Processes;
  log: Logger;
}

/** The lab's handle on the running stack. */
export class Stack {
  readonly topology: Topology;
  readonly settings: Settings;
  readonly k6: string;
  readonly processes: Processes | undefined;
  readonly log: Logger;
  readonly gateway: ApiClient;
  readonly instances: ApiClient[];
  readonly primary: Database;
  readonly replica: Database;
  /** Hears of each change that the lab makes for itself. */
  onSet: ((state: SwitchState) => void) | undefined;
  #ownChanges = 0;

  constructor({ topology, settings, k6, processes, log }: StackParts) {
    this.topology = topology;
    this.settings = settings;
    this.k6 = k6;
    this.processes = processes;
    this.log = log;
    this.gateway = new ApiClient(topology.gateway, settings.ADMIN_TOKEN);
    this.instances = topology.api.map(({ url }) => new ApiClient(url, settings.ADMIN_TOKEN));
    const limits = { poolSize: 10, waitMs: 3000, statementMs: 30_000, log };
    this.primary = new Database({ name: "lab's primary", url: topology.primary, ...limits });
    this.replica = new Database({ name: "lab's replica", url: topology.replica, ...limits });
  }

  async prepare(): Promise<void> {
    await this.primary.pipeline(LAB_SCHEMA.map((text) => ({ text })));
  }

  /** Instances in turn: 0 and 1 are different ones, if there are two. */
  instance(n: number): ApiClient {
    return this.instances[n % this.instances.length] as ApiClient;
  }

  switches(): Promise<SwitchState> {
    return this.gateway.call('GET', '/switches');
  }

  /** Resolves once every instance that answers has the change. */
  async set(change: SwitchChange | 'defaults'): Promise<SwitchState> {
    this.#ownChanges++;
    const state = await this.setForPerson(change);
    this.onSet?.(state);
    return state;
  }

  /** The same, for a change that `watchSwitches` should count as someone else's. */
  async setForPerson(change: SwitchChange | 'defaults'): Promise<SwitchState> {
    const state = await (change === 'defaults'
      ? this.gateway.call<SwitchState>('DELETE', '/switches')
      : this.gateway.call<SwitchState>('PATCH', '/switches', change));
    await Promise.allSettled(this.instances.map((instance) => instance.call('GET', '/switches')));
    return state;
  }

  /** Gives a probe for whether anyone but the lab has set a switch since. Every change raises the revision by one. */
  async watchSwitches(): Promise<() => Promise<boolean>> {
    const byOthers = async (): Promise<number> =>
      (await this.primary.one<{ revision: number }>({ text: 'SELECT revision::float8 FROM switches' })).revision -
      this.#ownChanges;
    const before = await byOthers();
    return async () => (await byOthers()) > before;
  }

  /** Runs `work`, which may set any switch, and then puts them all back. */
  async restoringSwitches<T>(work: () => Promise<T>): Promise<T> {
    const { switches } = await this.switches();
    try {
      return await work();
    } finally {
      await this.set(switches);
    }
  }

  /** Products 1 to this number were generated. Loads edit no others. */
  async catalogSize(): Promise<number> {
    const [row] = await this.primary.query<{ size: number }>({ text: 'SELECT size FROM generated_catalog' });
    if (!row) throw new Failure('Loads need the generated catalogue. Start with CATALOG_SIZE above 0 and no products.');
    return row.size;
  }

  /**
   * A product of the lab's own. Its name goes on record first, so that it is removed even if the answer with its id
   * never comes. A user's product is safe unless it has that very name and was created in that very gap.
   */
  async createProduct(owner: string, fields: ProductFields, through = this.gateway): Promise<number> {
    const claim = randomUUID();
    const text = 'INSERT INTO lab.products SELECT $1, $2, $3, coalesce(max(id), 0) FROM products';
    await this.primary.query({ text, values: [claim, owner, fields.name] });
    const { id } = await through.call<{ id: number }>('POST', '/products', fields);
    await this.primary.query({ text: 'UPDATE lab.products SET id = $2 WHERE claim = $1', values: [claim, id] });
    return id;
  }

  /** Removes the lab's products, and their sales: those of one owner, or all. */
  async removeProducts(owner?: string): Promise<void> {
    await this.primary.query({
      text: `WITH claims AS (DELETE FROM lab.products WHERE owner = coalesce($1, owner) RETURNING *),
                  own AS (SELECT coalesce(id, (SELECT min(id) FROM products p WHERE p.id > above AND p.name = claims.name)) AS id FROM claims),
                  sales AS (DELETE FROM purchases WHERE product_id = ANY (ARRAY(SELECT id FROM own)))
             DELETE FROM products WHERE id = ANY (ARRAY(SELECT id FROM own))`,
      values: [owner],
    });
  }

  async recall<T>(name: string): Promise<T | undefined> {
    const [row] = await this.primary.query<{ value: T }>({
      text: 'SELECT value FROM lab.memory WHERE name = $1',
      values: [name],
    });
    return row?.value;
  }

  async remember(name: string, value: unknown): Promise<void> {
    const text = 'INSERT INTO lab.memory VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value';
    await this.primary.query({ text, values: [name, JSON.stringify(value)] });
  }

  /** A patient connection to one Redis node, for as long as `work` runs. */
  async withRedis<T>(node: number, work: (redis: Redis) => Promise<T>): Promise<T> {
    const redis = new Redis(this.redisUrl(node), { commandTimeout: 5000, maxRetriesPerRequest: 0 });
    redis.on('error', () => {}); // Its commands reject with the cause.
    try {
      return await work(redis);
    } finally {
      redis.disconnect();
    }
  }

  /** A cluster's replicas refuse, and follow their primaries. */
  async flushRedis(): Promise<void> {
    const flush = (redis: Redis): Promise<unknown> =>
      redis.flushall().catch((error: Error) => {
        if (!error.message.startsWith('READONLY')) throw error;
      });
    await Promise.all(this.topology.redis.map((_, node) => this.withRedis(node, flush)));
  }

  redisUrl(node: number): string {
    return this.topology.redis[node]?.url as string;
  }

  async close(): Promise<void> {
    await Promise.all([this.primary.close(), this.replica.close()]);
  }
}
