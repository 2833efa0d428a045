import { CLAIM } from '../../../../loadtest/lib/model.ts';
import { openConnections } from '../../../api/src/connections.ts';
import { Freshness } from '../../../api/src/freshness/freshness.ts';
import { healReplica } from '../faults/replica.ts';
import { type Report, text } from '../report.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import type { Lesson, LessonOptions } from './classroom.ts';
import { fencing } from './fencing.ts';
import { LESSONS, type LessonName } from './list.ts';
import { lock } from './lock.ts';
import { lru } from './lru.ts';
import { replicaLag } from './replica-lag.ts';
import { ringLesson } from './ring.ts';
import { staleFill } from './stale-fill.ts';
import { stampede } from './stampede.ts';

const TEACH: Record<LessonName, Lesson> = {
  lru,
  'replica-lag': replicaLag,
  ring: ringLesson,
  lock,
  fencing,
  stampede,
  'stale-fill': staleFill,
};
const OWNER = 'lesson';

/** Runs a lesson at the `cached` stage, and then puts the stack back as it was. */
export function runLesson(
  stack: Stack,
  run: Run,
  { lesson, ...options }: LessonOptions & { lesson: LessonName },
): Promise<Report> {
  const { topology, settings, log } = stack;
  run.say(LESSONS[lesson]);

  return stack.restoringSwitches(async () => {
    await stack.set({ stage: 'cached', cacheNodes: 1, ttlSeconds: CLAIM.ttlSeconds });
    const REDIS_URL = topology.redis.map(({ url }) => url) as [string, ...string[]];
    const connections = await openConnections(
      {
        DATABASE_URL: topology.primary,
        REPLICA_URL: undefined,
        REDIS_URL,
        REDIS_CLUSTER: settings.REDIS_CLUSTER,
        POOL_SIZE: 2,
      },
      log,
    );
    const freshness = new Freshness(connections.poller, connections.bus, log);
    try {
      await freshness.ready(5000);
      const newProduct = (name: string, stock = 0): Promise<number> =>
        stack.createProduct(OWNER, { name, priceCents: 1000, stock });
      const report = await TEACH[lesson]({ stack, run, connections, freshness, newProduct }, options);
      return { ...report, data: { lesson, ...report.data }, blocks: [text(LESSONS[lesson]), ...report.blocks] };
    } finally {
      await freshness.close();
      await Promise.all([connections.close(), healReplica(stack), stack.removeProducts(OWNER)]);
    }
  });
}
