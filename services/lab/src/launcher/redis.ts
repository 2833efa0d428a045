import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { inPackage } from '../paths.ts';
import { until } from '../until.ts';
import type { Child } from './child.ts';
import { freePort } from './ports.ts';
import type { Site } from './site.ts';

export interface RedisServer {
  child: Child;
  url: string;
  address: string;
  folder: string;
  /** Runs redis-cli against this server, and returns what it prints. */
  cli(...args: string[]): Promise<string>;
}

export async function addRedis(
  site: Site,
  program: string,
  name: string,
  moreConfig: string[] = [],
): Promise<RedisServer> {
  const port = await freePort();
  const password = site.passwords.redis;
  rmSync(site.folder('redis', name), { recursive: true });
  const folder = site.folder('redis', name);
  const config = [
    readFileSync(inPackage('infra/redis/redis.conf'), 'utf8'),
    'bind 127.0.0.1',
    `port ${port}`,
    `requirepass ${password}`,
  ];
  writeFileSync(join(folder, 'redis.conf'), [...config, ...moreConfig].join('\n'));

  const cli = async (...args: string[]): Promise<string> =>
    (
      await execa(join(dirname(program), 'redis-cli'), ['-p', String(port), ...args], {
        env: { REDISCLI_AUTH: password },
        timeout: 60_000,
      })
    ).stdout;
  const child = site.add({
    name,
    command: [program, 'redis.conf'],
    cwd: folder,
    env: {}, // Redis will not start with a locale that the machine lacks.
    isReady: async () => (await cli('PING')) === 'PONG',
  });
  return { child, url: `redis://:${password}@127.0.0.1:${port}`, address: `127.0.0.1:${port}`, folder, cli };
}

/** Starts the standard four nodes, or a Redis Cluster of three primaries with a replica each. */
export async function startRedisNodes(site: Site, program: string, cluster: boolean): Promise<RedisServer[]> {
  const nodes: RedisServer[] = [];
  for (let n = 1; n <= (cluster ? 6 : 4); n++) {
    nodes.push(await addRedis(site, program, `redis-${n}`, cluster ? await clusterConfig(site) : []));
  }
  await Promise.all(nodes.map((node) => node.child.start()));
  if (cluster) {
    await nodes[0]?.cli(
      '--cluster',
      'create',
      ...nodes.map((node) => node.address),
      '--cluster-replicas',
      '1',
      '--cluster-yes',
    );
    await clusterIsWhole(nodes);
  }
  return nodes;
}

export async function clusterIsWhole(nodes: RedisServer[]): Promise<void> {
  for (const node of nodes) {
    await until('the Redis Cluster', async () => {
      const [cluster, replication] = [await node.cli('CLUSTER', 'INFO'), await node.cli('INFO', 'replication')];
      return cluster.includes('cluster_state:ok') && !replication.includes('master_link_status:down');
    });
  }
}

async function clusterConfig(site: Site): Promise<string[]> {
  return [
    'cluster-enabled yes',
    `cluster-port ${await freePort()}`,
    'cluster-node-timeout 1500',
    // A cache would rather lose a shard's pages than all of them, or wait for a perfect replica.
    'cluster-require-full-coverage no',
    'cluster-replica-validity-factor 0',
    'repl-diskless-sync-delay 0',
    `masterauth ${site.passwords.redis}`,
  ];
}
