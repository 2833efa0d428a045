// The cache, the guard and the lock on a table of their own, with nothing of the shop.
import type { Logger } from 'pino';
import { sharedFlights } from '../../services/api/src/cache/flights.ts';
import { LruMemory } from '../../services/api/src/cache/memory.ts';
import { type Load, readPath } from '../../services/api/src/cache/read-path.ts';
import { redisNode } from '../../services/api/src/cache/redis-node.ts';
import { RedisStore } from '../../services/api/src/cache/redis-store.ts';
import { type Committed, writePath } from '../../services/api/src/cache/write-path.ts';
import { Database } from '../../services/api/src/db/database.ts';
import { migrate } from '../../services/api/src/db/migrate.ts';
import { noReplica } from '../../services/api/src/db/replica.ts';
import { Freshness } from '../../services/api/src/freshness/freshness.ts';
import { RedisLock } from '../../services/api/src/lock/lock.ts';
import { Bus } from '../../services/api/src/redis/bus.ts';
import { connectNode } from '../../services/api/src/redis/connect.ts';

export interface Articles {
  title(id: number): Promise<{ title: string | undefined; source: string }>;
  save(id: number, title: string): Promise<unknown>;
  close(): Promise<void>;
}

const ttlMs = 300_000;

/** One statement, so the data and its stamp come from one snapshot. */
const load: Load = async (database, id) => {
  const { epoch, version, title } = await database.one<{ epoch: string; version: string | null; title: string | null }>(
    {
      text: `SELECT epoch, (SELECT version FROM page_versions WHERE id = $1), (SELECT title FROM articles WHERE id = $1)
           FROM page_epoch`,
      values: [id],
    },
  );
  return { epoch, version: Number(version), loadedAt: Date.now(), body: Buffer.from(title ?? '') };
};

export async function openArticles(url: string, redisUrl: string, log: Logger): Promise<Articles> {
  await migrate(url, [new URL('../../services/api/src/freshness/', import.meta.url), new URL('.', import.meta.url)]);
  const primary = new Database({ name: 'primary', url, poolSize: 10, waitMs: 1000, statementMs: 1500, log });
  const poller = new Database({ name: 'poller', url, poolSize: 1, waitMs: 1000, statementMs: 10_000, log });
  const [redis, subscriber] = [connectNode(redisUrl, log), connectNode(redisUrl, log)];
  const bus = new Bus(redis, subscriber);

  const guard = new Freshness(poller, bus, log);
  const memory = new LruMemory(64 * 2 ** 20, ttlMs);
  const node = redisNode(redis);
  const store = new RedisStore({ place: () => node, ttlMs, shareLoads: true });
  const read = readPath({ guard, memory, store, flights: sharedFlights(), replica: noReplica, primary, load });
  const write = writePath({ guard, memory, store, lock: new RedisLock(redis, bus) });
  await guard.ready();

  async function commit(id: number, title: string): Promise<Committed> {
    const rows = await primary.pipeline<Committed[]>([
      { text: 'BEGIN' },
      { text: 'INSERT INTO articles VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET title = $2', values: [id, title] },
      { text: 'SELECT changed_pages() AS changes' },
      { text: 'COMMIT' },
    ]);
    return rows.flat()[0] as Committed;
  }

  return {
    async title(id) {
      const { copy, source } = await read(id);
      return { title: copy.body.toString() || undefined, source };
    },
    save: (id, title) => write(id, () => commit(id, title)),
    async close() {
      await guard.close();
      bus.close();
      for (const client of [redis, subscriber]) client.disconnect();
      await Promise.all([primary.close(), poller.close()]);
    },
  };
}
