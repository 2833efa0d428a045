// Each PromQL query, defined once. The console's charts and Grafana's panels both come from here.

export interface Query {
  expr: string;
  /** With {{label}} for a label's value, as Grafana writes it. */
  legend: string;
}

/** Prometheus scrapes every second. */
const rate = (series: string): string => `rate(${series}[6s])`;
/** Without this, the series of a server that has gone would linger for five minutes. */
const current = (series: string): string => `last_over_time(${series}[3s])`;
const by = (label: string, series: string): Query => ({
  expr: `sum by (${label}) (${rate(series)})`,
  legend: `{{${label}}}`,
});
const level = (label: string, series: string): Query => ({
  expr: `sum by (${label}) (${current(series)})`,
  legend: `{{${label}}}`,
});
const total = (series: string): string => `sum(${rate(series)})`;
const one = (legend: string, expr: string): Query => ({ expr, legend });

function quantile(share: number, histogram: string, label: string): Query {
  const expr = `histogram_quantile(${share}, sum by (le, ${label}) (rate(shelflife_${histogram}_seconds_bucket[10s])))`;
  return { expr, legend: `{{${label}}} p${share * 100}` };
}

/** The k6 dashboard's variable `run` fills this in. k6 has series only while it runs, and so have these queries. */
const k6 = (metric: string, labels = ''): string => `k6_${metric}{testid=~"$run"${labels}}`;
/** A counter of k6's has no series until it first counts. */
const zeroWhileK6Runs = (expr: string): string => `${expr} or 0 * sum(${k6('vus')})`;

const firing = 'max by (alertname, server) (ALERTS{alertstate="firing"})';

const load = `sum by (role) (${rate('shelflife_db_cpu_seconds_total')} / shelflife_db_cpu_budget_cores)`;

const stageInForce = `max by (stage) (${current('shelflife_stage')}) == 1`;

export const QUERIES = {
  load: { expr: load, legend: '{{role}}' },
  primaryLoad: one('primary', `${load} and on (role) shelflife_db_cpu_budget_cores{role="primary"}`),
  hitRate: one(
    'measured',
    `${total('shelflife_page_reads_total{result="hit"}')} / ${total('shelflife_page_reads_total')}`,
  ),
  predictedHitRate: one('predicted', `max(${current('shelflife_predicted_hit_rate')})`),
  staleReads: one('stale reads', `sum(${current('shelflife_stale_reads_total')})`),
  stage: { expr: stageInForce, legend: '{{stage}}' },
  stageChanges: {
    expr: `${stageInForce} unless max by (stage) (last_over_time(shelflife_stage[3s] offset 2s)) == 1`,
    legend: '{{stage}}',
  },
  ttl: one('TTL', `max(${current('shelflife_ttl_seconds')})`),
  /** 1 for each alert that fires, or else a single 0. */
  alerts: one('{{alertname}} {{server}}', `${firing} or on () label_replace(0 * max(up), "alertname", "None", "", "")`),

  requests: by('route', 'shelflife_requests_total'),
  requestsByInstance: by('instance', 'shelflife_requests_total'),
  whoAnswered: by('source', 'shelflife_page_reads_total'),
  searches: by('source', 'shelflife_searches_total'),
  latencyMedian: quantile(0.5, 'request', 'route'),
  latencyP99: quantile(0.99, 'request', 'route'),
  problems: by('status', 'shelflife_problems_total'),
  instancesUp: level('instance', 'up{job="api"}'),
  serversUp: level('server', 'shelflife_server_up'),
  leases: level('instance', 'shelflife_lease_held'),

  memoryTier: level('instance', 'shelflife_memory_cache_bytes'),
  processMemory: level('instance', 'process_resident_memory_bytes{job="api"}'),
  cacheNodes: one('nodes that hold pages', `max(${current('shelflife_cache_nodes')})`),
  redisKeys: level('node', 'shelflife_redis_keys'),
  redisMemory: level('node', 'shelflife_redis_memory_bytes'),
  redisCommands: by('node', 'shelflife_redis_commands_total'),
  redisConnected: level('node', 'shelflife_redis_connected'),

  transactions: by('role', 'shelflife_db_transactions_total'),
  connections: level('role', 'shelflife_db_connections'),
  pool: level('state', 'shelflife_pool_clients'),
  wal: one('written', total('shelflife_db_wal_bytes_total')),
  replicaLag: one('replica', 'max(shelflife_replica_lag{unit="seconds"})'),
  replicaLagBytes: one('replica', 'max(shelflife_replica_lag{unit="bytes"})'),

  writes: by('outcome', 'shelflife_writes_total'),
  commits: one('commits', total('shelflife_commits_total')),
  locks: by('outcome', 'shelflife_lock_wait_seconds_count'),
  lockWait: quantile(0.99, 'lock_wait', 'outcome'),
  barriers: by('outcome', 'shelflife_barrier_seconds_count'),
  barrierWait: quantile(0.99, 'barrier', 'outcome'),

  k6Requests: by('name', k6('http_reqs_total')),
  k6Latency: { expr: `max by (name) (${k6('http_req_duration_p99')})`, legend: '{{name}} p99' },
  k6Users: one('busy', `sum(${k6('vus')})`),
  k6Failures: one('failed', zeroWhileK6Runs(total(k6('http_reqs_total', ',expected_response="false"')))),
  k6Dropped: one('dropped', zeroWhileK6Runs(total(k6('dropped_iterations_total')))),
  k6Hits: one('since the run began', `max(${k6('cache_hits_rate')})`),
} satisfies Record<string, Query>;
