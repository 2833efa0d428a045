/** Every fault by name. This file imports nothing, so that the console can use it too. */
export const FAULT_LABELS = {
  'replica-paused': 'Replica paused',
  'replica-delayed': 'Replica 2 s behind',
  'replica-killed': 'Replica killed',
  'redis-frozen': 'Redis frozen',
  'redis-slow': 'Redis answers 200 ms late',
  'redis-read-only': 'Redis answers READONLY',
  'redis-flushed': 'Redis flushed',
  'redis-killed': 'Redis killed',
  'redis-old-data': 'Redis restarted with old data',
  'node-joins': 'Cache node joins',
  'node-leaves': 'Cache node leaves and returns',
  'cluster-failover': 'Redis Cluster fails over',
  'cluster-reshard': 'Redis Cluster moves slots',
  'instance-frozen': 'API instance frozen',
  'instance-killed': 'API instance killed between commit and invalidation',
  'instance-joining': 'API instance joining',
  'primary-restarted': 'Primary crashed and restarted',
  'backend-killed': 'One Postgres backend killed',
  'primary-read-only': 'Primary read-only',
  'bulk-update': 'Bulk update held open',
};

export type FaultName = keyof typeof FAULT_LABELS;

export const CONSOLE_FAULTS = [
  'replica-delayed',
  'replica-paused',
  'redis-frozen',
  'redis-flushed',
] satisfies FaultName[];
