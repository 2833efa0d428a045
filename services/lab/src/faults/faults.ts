import type { Fault } from './fault.ts';
import type { FaultName } from './list.ts';
import * as primary from './primary.ts';
import * as redis from './redis.ts';
import * as replica from './replica.ts';
import * as service from './service.ts';

export const FAULTS: Record<FaultName, Fault> = {
  'replica-paused': replica.replicaPaused,
  'replica-delayed': replica.replicaDelayed,
  'replica-killed': replica.replicaKilled,
  'redis-frozen': redis.redisFrozen,
  'redis-slow': redis.redisSlow,
  'redis-read-only': redis.redisReadOnly,
  'redis-flushed': redis.redisFlushed,
  'redis-killed': redis.redisKilled,
  'redis-old-data': redis.redisOldData,
  'node-joins': redis.nodeJoins,
  'node-leaves': redis.nodeLeaves,
  'cluster-failover': redis.clusterFailover,
  'cluster-reshard': redis.clusterReshard,
  'instance-frozen': service.instanceFrozen,
  'instance-killed': service.instanceKilled,
  'instance-joining': service.instanceJoining,
  'primary-restarted': primary.primaryRestarted,
  'backend-killed': primary.backendKilled,
  'primary-read-only': primary.primaryReadOnly,
  'bulk-update': primary.bulkUpdate,
};
