// The scratch stack on which the contenders run, so that a benchmark never touches the user's data.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { pino } from 'pino';
import { uninstall } from 'shelflife/cache';
import { Database } from '../../../api/src/db/database.ts';
import { ApiClient } from '../api-client.ts';
import { cpuSeconds } from '../example/meter.ts';
import { replicaCaughtUp } from '../faults/replica.ts';
import type { Child } from '../launcher/child.ts';
import { addApi, addGateway, HEAP_FLAGS } from '../launcher/front.ts';
import { freePort } from '../launcher/ports.ts';
import { addPostgres } from '../launcher/postgres.ts';
import { addRedis } from '../launcher/redis.ts';
import type { Site } from '../launcher/site.ts';
import { inPackage } from '../paths.ts';
import { CATALOG_SIZE, OWN_SWITCHES } from './workloads.ts';

/** Longer than a run, so that nobody's copies expire in the middle of a measurement. */
const TTL_SECONDS = 3600;

export interface Instance {
  url: string;
  /** The first is the one that answers hits. */
  children: Child[];
}

export interface Arena {
  start(contender: string, number: number): Promise<Instance>;
  /** Times a library's own calls, in a process of its own, and gives how many it made a second. */
  timeCalls(contender: string, tier: 'memory' | 'redis', seconds: number): Promise<number>;
  /** Of the primary and the replica together, once the replica has caught up. */
  databaseCpuSeconds(): Promise<number>;
  close(): Promise<void>;
}

export async function installPeers(): Promise<void> {
  const npm = execa({ cwd: inPackage('services/lab/peers'), stdout: 2, stderr: 2 });
  await npm('npm', [
    'install',
    '--legacy-peer-deps',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ]);
  await npm('npm', ['run', '--silent', 'build']);
}

export async function openArena(
  site: Site,
  tools: Record<'postgres' | 'redis-server' | 'nginx', string>,
  contenders: string[],
): Promise<Arena> {
  const servers = await addPostgres(site, tools.postgres);
  // Frozen contenders keep their connections.
  appendFileSync(join(site.folder('postgres'), 'postgresql.conf'), 'max_connections = 1000\n');
  // Room for every contender's copy of every page.
  const redis = await addRedis(site, tools['redis-server'], 'redis', ['maxmemory 4gb']);
  await Promise.all([servers.primary.child.start(), redis.child.start()]);
  const env = {
    DATABASE_URL: servers.primary.apiUrl,
    REPLICA_URL: servers.replica.apiUrl,
    REDIS_URL: redis.url,
    // Like the peers' memory tiers, it has room for every page.
    MEMORY_CACHE_MB: '200',
    TTL_SECONDS: String(TTL_SECONDS),
    CATALOG_SIZE: String(CATALOG_SIZE),
  };
  const seeder = await addApi(site, 'seeder', env);
  await seeder.child.start();
  await seeder.child.stop();
  await uninstall(env.DATABASE_URL);

  const limits = { poolSize: 1, waitMs: 5000, statementMs: 60_000, log: pino({ enabled: false }) };
  const primary = new Database({ name: 'bench', url: servers.primary.adminUrl, ...limits });
  const replica = new Database({ name: 'bench', url: servers.replica.adminUrl, ...limits });

  // Each of Shelflife's set-ups has a database to itself. The peers have the original, free of the library's triggers.
  const inDatabase = (name: string): Partial<typeof env> => ({
    DATABASE_URL: env.DATABASE_URL.replace(/\w+$/, `bench-${name}`),
    REPLICA_URL: env.REPLICA_URL.replace(/\w+$/, `bench-${name}`),
  });
  for (const name of Object.keys(OWN_SWITCHES).filter((each) => each === 'shelflife' || contenders.includes(each)))
    await primary.query({
      text: `CREATE DATABASE "bench-${name}" TEMPLATE shelflife OWNER shelflife STRATEGY file_copy`,
    });
  await servers.replica.child.start();

  const withCache = (config: string): string =>
    config
      .replace(
        'http {',
        `http {\nproxy_cache_path "${join(site.home, 'nginx-cache')}" keys_zone=pages:64m inactive=1h use_temp_path=off;`,
      )
      .replace(
        'internal;',
        `internal; proxy_cache pages; proxy_cache_key $request_uri; proxy_cache_valid 200 ${TTL_SECONDS}s;`,
      );
  let nginx: Instance | undefined;

  return {
    async start(contender, number) {
      // One nginx stands for any number of instances behind it.
      if (contender === 'limit-nginx' && nginx) return { url: nginx.url, children: [] };
      const switches = OWN_SWITCHES[contender];
      const program = switches ? undefined : [inPackage('services/lab/peers/dist/server.js'), contender];
      const settings = switches ? { ...env, ...inDatabase(contender) } : env;
      const { child, url } = await addApi(site, `${contender}-${number}`, settings, program);
      await child.start();
      if (switches) await new ApiClient(url).call('PATCH', '/switches', switches);
      if (contender !== 'limit-nginx') return { url, children: [child] };
      const gateway = addGateway(site, tools.nginx, '127.0.0.1', await freePort(), [url], withCache);
      await gateway.child.start();
      nginx = { url: gateway.url, children: [gateway.child, child] };
      return nginx;
    },
    async timeCalls(contender, tier, seconds) {
      const program = [inPackage('services/lab/peers/dist/calls.js'), contender, tier, String(seconds)];
      const settings = { ...env, ...(contender.startsWith('shelflife') && inDatabase('shelflife')) };
      return Number(
        (await execa(process.execPath, [...HEAP_FLAGS, ...program], { env: settings, extendEnv: false })).stdout,
      );
    },
    async databaseCpuSeconds() {
      await replicaCaughtUp({ primary, replica });
      return Number(await cpuSeconds(primary)) + Number(await cpuSeconds(replica));
    },
    async close() {
      await Promise.all([primary.close(), replica.close()]);
    },
  };
}
