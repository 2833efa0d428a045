import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, afterEach } from 'node:test';
import { pino } from 'pino';
import { readConfig } from '../../services/api/src/config.ts';
import { Database } from '../../services/api/src/db/database.ts';
import { startService } from '../../services/api/src/service.ts';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { healReplica, replicaCaughtUp, replicaPaused } from '../../services/lab/src/faults/replica.ts';
import { addApi } from '../../services/lab/src/launcher/front.ts';
import { addPostgres } from '../../services/lab/src/launcher/postgres.ts';
import { addRedis } from '../../services/lab/src/launcher/redis.ts';
import { Site } from '../../services/lab/src/launcher/site.ts';
import { findTools } from '../../services/lab/src/launcher/tools.ts';
import { startProxy } from './proxy.ts';

export const log = pino({ level: process.env.LOG_LEVEL ?? 'silent' });

export const times = <T>(count: number, work: (n: number) => T) =>
  Promise.all(Array.from({ length: count }, (_, n) => work(n)));

/** A real primary, replica and Redis for one test file. What a test starts on them is closed when that test ends. */
export async function startServers({ redisNodes = 1, catalogSize = 200 } = {}) {
  const tools = await findTools(['postgres', 'redis-server'], console.error);
  const site = new Site(mkdtempSync(join(tmpdir(), 'shelflife-test-')));
  const postgres = await addPostgres(site, tools.postgres);
  const redis = await times(redisNodes, (n) => addRedis(site, tools['redis-server'], `redis-${n}`));
  const limits = { poolSize: 5, waitMs: 5000, statementMs: 20_000, log };
  const primary = new Database({ name: 'test', url: postgres.primary.adminUrl, ...limits });
  const replica = new Database({ name: 'test', url: postgres.replica.adminUrl, ...limits });
  const cleanUps = { test: [], file: [] };

  const unwind = async (list) => {
    while (list.length > 0) await list.pop()();
  };
  afterEach(() => unwind(cleanUps.test));
  after(async () => {
    await unwind(cleanUps.file);
    await Promise.all([primary.close(), replica.close()]);
    await site.stop();
    rmSync(site.home, { recursive: true });
  });
  await Promise.all([postgres.primary, ...redis].map(({ child }) => child.start()));
  await postgres.replica.child.start();

  const env = {
    DATABASE_URL: postgres.primary.apiUrl,
    REPLICA_URL: postgres.replica.apiUrl,
    REDIS_URL: redis.map(({ url }) => url).join(),
    CATALOG_SIZE: String(catalogSize),
    PORT: '0',
  };
  const caughtUp = () => replicaCaughtUp({ primary, replica });
  const sql = (text: string, ...values) => primary.query({ text, values });

  return {
    site,
    tools,
    env,
    postgres,
    redis,
    primary,
    replica,
    sql,
    caughtUp,
    later: (cleanUp) => cleanUps.test.push(cleanUp),

    /** An instance inside this process. */
    async api(settings = {}, lifetime: 'test' | 'file' = 'test') {
      const service = await startService(readConfig({ ...env, ...settings }), log);
      let closing: Promise<void>;
      const close = () => (closing ??= service.close());
      cleanUps[lifetime].push(close);
      await caughtUp();
      return Object.assign(new ApiClient(service.url), { service, close });
    },

    /** An instance in a process of its own, which can be frozen or killed. */
    async apiProcess(settings = {}) {
      const { child, url } = await addApi(site, 'api', { ...env, ...settings });
      cleanUps.test.push(() => child.stop());
      await child.start();
      return Object.assign(new ApiClient(url), { child });
    },

    async proxy(url: string) {
      const proxy = await startProxy(url);
      cleanUps.test.unshift(proxy.close);
      return proxy;
    },

    async pauseReplica() {
      await caughtUp();
      const stack = { replica, topology: { replica: postgres.replica.adminUrl } };
      cleanUps.test.push(() => healReplica(stack));
      return replicaPaused.start(stack);
    },

    /** A connection on which a test can keep a transaction open. */
    async session(database = primary) {
      const client = await database.pool.connect();
      cleanUps.test.push(() => client.release(true));
      return client;
    },

    async blockedStatements() {
      return (await sql("SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'")).length;
    },
  };
}

export async function create(api: ApiClient, fields = {}): Promise<number> {
  return (await api.call('POST', '/products', { name: 'Test item', priceCents: 100, ...fields })).id;
}

/** The sum of a metric's series whose name and labels start with `prefix`. */
export async function metric(api: ApiClient, prefix: string) {
  const lines = (await api.send('GET', '/metrics')).text
    .split('\n')
    .filter((line) => line.startsWith(`shelflife_${prefix}`));
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}
