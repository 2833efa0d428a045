// The lab's /metrics: Postgres, Redis, the model's prediction and the audit. A server that does not answer has no samples.
import { Counter, Gauge, Registry } from 'prom-client';
import { Database } from '../../../api/src/db/database.ts';
import { connectNode } from '../../../api/src/redis/connect.ts';
import { within } from '../../../api/src/within.ts';
import { cpuSeconds } from '../example/meter.ts';
import type { Stack } from '../stack.ts';

const STATISTICS = `
  SELECT pg_stat_get_db_xact_commit(oid)::float8 AS transactions, pg_stat_get_db_numbackends(oid) AS connections,
    CASE WHEN NOT pg_is_in_recovery() THEN (pg_current_wal_lsn() - '0/0')::float8 END AS "walBytes",
    (SELECT max(sent_lsn - replay_lsn)::float8 FROM pg_stat_get_wal_senders()) AS "lagBytes",
    (SELECT max(CASE WHEN replay_lsn < sent_lsn THEN coalesce(extract(epoch FROM replay_lag), 0) WHEN replay_lsn IS NOT NULL THEN 0 END)::float8
     FROM pg_stat_get_wal_senders()) AS "lagSeconds"
  FROM pg_database WHERE datname = current_database()`;

type Statistics = Record<'transactions' | 'connections', number> &
  Record<'walBytes' | 'lagBytes' | 'lagSeconds', number | null>;

/** Inside Prometheus's scrape timeout. */
const SAMPLE_MS = 700;

export interface Exporter {
  registry: Registry;
  audit(reads: number, stale: number): void;
  sample(predictedHitRate: number | undefined): Promise<void>;
  close(): Promise<void>;
}

export function createExporter({ topology, settings, log }: Stack): Exporter {
  const registry = new Registry();
  const sampled: Gauge[] = [];
  const gauge = (name: string, help: string, label: string): Gauge => {
    const metric = new Gauge({ name: `shelflife_${name}`, help, labelNames: [label], registers: [registry] });
    sampled.push(metric);
    return metric;
  };
  const up = gauge('server_up', '1 if the server answered the lab.', 'server');
  const cpu = gauge('db_cpu_seconds_total', 'CPU time of all its processes.', 'role');
  const budget = gauge('db_cpu_budget_cores', 'The CPU that counts as full load.', 'role');
  const transactions = gauge('db_transactions_total', 'Commits, reads included.', 'role');
  const connections = gauge('db_connections', 'Open connections.', 'role');
  const wal = gauge('db_wal_bytes_total', 'Log written.', 'role');
  const lag = gauge('replica_lag', 'How far replay is behind.', 'unit');
  const keys = gauge('redis_keys', 'Keys held.', 'node');
  const bytes = gauge('redis_memory_bytes', 'Memory used.', 'node');
  const commands = gauge('redis_commands_total', 'Commands run.', 'node');
  const predicted = gauge('predicted_hit_rate', "The model's hit rate for the load now running.", 'model');
  const audited = new Counter({
    name: 'shelflife_audited_reads_total',
    help: 'Reads checked against acknowledged writes.',
    registers: [registry],
  });
  const stale = new Counter({
    name: 'shelflife_stale_reads_total',
    help: 'Checked reads that showed old data.',
    registers: [registry],
  });

  // Connections of its own, so that a busy lab cannot blind it.
  const databases = (['primary', 'replica'] as const).map((role) => ({
    role,
    database: new Database({
      name: 'exporter',
      url: topology[role],
      poolSize: 1,
      waitMs: SAMPLE_MS,
      statementMs: SAMPLE_MS,
      log,
    }),
    cpuSoFar: 0,
  }));
  const nodes = topology.redis.map(({ url }) => connectNode(url, log));

  async function sampleDatabase(server: (typeof databases)[number]): Promise<true> {
    const { role, database } = server;
    const seconds = await cpuSeconds(database);
    const row = await database.one<Statistics>({ name: 'statistics', text: STATISTICS });
    if (seconds !== null) {
      // A backend that has ended but is not yet reaped is missing for a moment. Only a large fall is a restart.
      server.cpuSoFar = seconds < server.cpuSoFar / 2 ? seconds : Math.max(seconds, server.cpuSoFar);
      cpu.labels(role).set(server.cpuSoFar);
    }
    budget.labels(role).set(settings.DB_CPU_BUDGET);
    transactions.labels(role).set(row.transactions);
    connections.labels(role).set(row.connections);
    if (row.walBytes !== null) wal.labels(role).set(row.walBytes);
    if (row.lagBytes !== null) lag.labels('bytes').set(row.lagBytes);
    if (row.lagSeconds !== null) lag.labels('seconds').set(row.lagSeconds);
    return true;
  }

  async function sampleRedis(node: string, info: Promise<string>): Promise<true> {
    const text = await info;
    const field = (name: string): number => Number(new RegExp(`^${name}(\\d+)`, 'm').exec(text)?.[1] ?? 0);
    keys.labels(node).set(field('db0:keys='));
    bytes.labels(node).set(field('used_memory:'));
    commands.labels(node).set(field('total_commands_processed:'));
    return true;
  }

  async function probe(server: string, sampling: Promise<true>): Promise<void> {
    up.labels(server).set(Number((await within(sampling, SAMPLE_MS).catch(() => false)) ?? false));
  }

  return {
    registry,
    audit(reads, staleReads) {
      audited.inc(reads);
      stale.inc(staleReads);
    },
    async sample(predictedHitRate) {
      for (const metric of sampled) metric.reset();
      if (predictedHitRate !== undefined) predicted.labels('steady').set(predictedHitRate);
      await Promise.all([
        ...databases.map((server) => probe(server.role, sampleDatabase(server))),
        ...nodes.map((redis, n) => probe(`node${n}`, sampleRedis(`node${n}`, redis.info()))),
      ]);
    },
    async close() {
      for (const redis of nodes) redis.disconnect();
      await Promise.all(databases.map(({ database }) => database.close()));
    },
  };
}
