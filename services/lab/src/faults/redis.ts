import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { clusterIsWhole, type RedisServer } from '../launcher/redis.ts';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { type Fault, needsProcesses, processesOf, type Undo } from './fault.ts';
import { promoteRedis } from './heal.ts';

const firstNode = (stack: Stack): RedisServer => processesOf(stack).redis[0] as RedisServer;
const needsCluster = ({ settings }: Stack): string | undefined =>
  settings.REDIS_CLUSTER ? undefined : 'needs REDIS_CLUSTER';
const needsRing = ({ settings }: Stack): string | undefined => (settings.REDIS_CLUSTER ? 'needs the ring' : undefined);

/** Pauses a node again and again, so that it goes on by itself if the lab dies. */
function keepPausing(stack: Stack, node: number, pauseMs: number, askAgainMs: number): Undo {
  let going = true;
  const pausing = stack.withRedis(node, async (redis) => {
    while (going) {
      await redis.client('PAUSE', pauseMs, 'ALL');
      if (askAgainMs > 0) await sleep(askAgainMs);
    }
    await redis.ping();
  });
  pausing.catch(() => {}); // The undo reports it.
  return () => {
    going = false;
    return pausing;
  };
}

/** The next pause is asked for at once, so it is first in the queue when this one ends. */
export const redisFrozen: Fault = { start: async (stack) => keepPausing(stack, 0, 1000, 0) };

/**
 * The next pause is asked for late, so the commands that were waiting are answered before it. Redis notices the end of
 * a pause ten times a second, which makes each last about 200 ms.
 */
export const redisSlow: Fault = {
  async start(stack) {
    const undos = stack.topology.redis.map((_, node) => keepPausing(stack, node, 180, 150));
    return () => Promise.all(undos.map((undo) => undo()));
  },
};

/** As after a failover behind one address: connections stay open, and writes get READONLY. It follows itself, so it never syncs. */
export const redisReadOnly: Fault = {
  obstacle: needsRing,
  async start(stack) {
    const { port } = new URL(stack.redisUrl(0));
    await stack.withRedis(0, (redis) => redis.replicaof('127.0.0.1', port || 6379));
    return () => promoteRedis(stack.redisUrl(0));
  },
};

export const redisFlushed: Fault = {
  async start(stack) {
    await stack.flushRedis();
    return async () => {};
  },
};

export const redisKilled: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    const { child } = firstNode(stack);
    await child.stop('SIGKILL');
    return () => child.start();
  },
};

/** Saves every node that holds pages, lets writes go on, and then crashes each so that it comes back with what it saved. */
export const redisOldData: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    const nodes = processesOf(stack).redis.slice(0, (await stack.switches()).switches.cacheNodes);
    for (const node of nodes) await node.cli('SAVE');
    await sleep(500);
    for (const { child, folder } of nodes) {
      await child.stop('SIGKILL');
      await child.start();
      rmSync(join(folder, 'dump.rdb'));
    }
    return async () => {};
  },
};

/** A node that leaves keeps its pages and misses the deletes, so it returns with old data. */
function resized(step: 1 | -1): Fault {
  return {
    obstacle: needsRing,
    async start(stack) {
      const { cacheNodes } = (await stack.switches()).switches;
      const larger = Math.min(cacheNodes + 1, stack.topology.redis.length);
      if (step < 0 && cacheNodes === 1) {
        await stack.set({ cacheNodes: larger });
        await sleep(300);
      }
      await stack.set({ cacheNodes: step > 0 ? larger : Math.max(cacheNodes - 1, 1) });
      return () => stack.set({ cacheNodes });
    },
  };
}

export const nodeJoins = resized(1);
export const nodeLeaves = resized(-1);

async function primariesOf(stack: Stack): Promise<RedisServer[]> {
  const { redis } = processesOf(stack);
  await clusterIsWhole(redis);
  const roles = await Promise.all(redis.map((node) => node.cli('ROLE')));
  return redis.filter((_, n) => roles[n]?.startsWith('master'));
}

export const clusterFailover: Fault = {
  obstacle: needsCluster,
  async start(stack) {
    const [victim, witness] = (await primariesOf(stack)) as [RedisServer, RedisServer];
    const id = await victim.cli('CLUSTER', 'MYID');
    await victim.child.stop('SIGKILL');
    return async () => {
      const promoted = async (): Promise<boolean> =>
        new RegExp(`^${id} .*connected$`, 'm').test(await witness.cli('CLUSTER', 'NODES'));
      await until('a replica to take over', promoted).finally(() => victim.child.start());
      await clusterIsWhole(processesOf(stack).redis);
    };
  },
};

export const clusterReshard: Fault = {
  obstacle: needsCluster,
  async start(stack) {
    const [from, to] = (await primariesOf(stack)) as [RedisServer, RedisServer];
    const move = async (source: RedisServer, target: RedisServer): Promise<string> =>
      source.cli(
        '--cluster',
        'reshard',
        source.address,
        '--cluster-slots',
        '1500',
        '--cluster-yes',
        '--cluster-from',
        await source.cli('CLUSTER', 'MYID'),
        '--cluster-to',
        await target.cli('CLUSTER', 'MYID'),
      );
    await move(from, to);
    return () => until('the slots to move back', () => move(to, from));
  },
};
