// The lab's /metrics: Postgres, Redis, the model's prediction and the audit. A server that does not answer has no samples.
import { Counter, Gauge, Registry } from 'prom-client';
import { nodeClient } from '../../../../cache/redis/client.ts';
import { within } from '../../../../cache/within.ts';
import { Database } from '../../../api/src/db/database.ts';
import { cpuSeconds } from '../example/meter.ts';
import type { Stack } from '../stack.ts';
import { LagClock } from './replica-lag.ts';

const STATISTICS = `
  SELECT pg_stat_get_db_xact_commit(oid)::float8 AS transactions, pg_stat_get_db_numbackends(oid) AS connections,
    (CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0')::float8 AS position,
    (SELECT coalesce(extract(epoch FROM max(replay_lag)), 0)::float8 FROM pg_stat_get_wal_senders() WHERE replay_lsn < sent_lsn) AS "reportedLag"
  FROM pg_database WHERE datname = current_database()`;

type Statistics = Record<'transactions' | 'connections' | 'position' | 'reportedLag', number>;
type DatabaseSample = Statistics & { cpuSeconds: number | null };

/** Inside Prometheus's scrape timeout. */
const SAMPLE_MS = 700;

const inTime = <T>(answer: Promise<T>): Promise<T | undefined> => within(answer, SAMPLE_MS).catch(() => undefined);

async function sampleOf(database: Database): Promise<DatabaseSample> {
  const seconds = await cpuSeconds(database);
  return { cpuSeconds: seconds, ...(await database.one<Statistics>({ name: 'statistics', text: STATISTICS })) };
}

export interface Exporter {
  registry: Registry;
  audit(reads: number, stale: number): void;
  sample(predictedHitRate: number | undefined): Promise<void>;
  close(): Promise<void>;
}

export function createExporter({ topology, settings, gateway, log }: Stack): Exporter {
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
  const nodes = topology.redis.map(({ url }) => nodeClient(url).on('error', () => {}));

  const lagClock = new LagClock();

  function showDatabase(server: (typeof databases)[number], sample: DatabaseSample | undefined): void {
    const { role } = server;
    up.labels(role).set(sample ? 1 : 0);
    if (!sample) return;
    const seconds = sample.cpuSeconds;
    if (seconds !== null) {
      // A backend that has ended but is not yet reaped is missing for a moment. Only a large fall is a restart.
      server.cpuSoFar = seconds < server.cpuSoFar / 2 ? seconds : Math.max(seconds, server.cpuSoFar);
      cpu.labels(role).set(server.cpuSoFar);
    }
    budget.labels(role).set(settings.DB_CPU_BUDGET);
    transactions.labels(role).set(sample.transactions);
    connections.labels(role).set(sample.connections);
    if (role === 'primary') wal.labels(role).set(sample.position);
  }

  function showLag(primary: Statistics, replica: Statistics): void {
    const seconds = lagClock.seconds(primary.position, replica.position, performance.now());
    lag.labels('seconds').set(Math.max(seconds, primary.reportedLag));
    lag.labels('bytes').set(Math.max(primary.position - replica.position, 0));
  }

  function showRedis(node: string, info: string | undefined): void {
    up.labels(node).set(info ? 1 : 0);
    if (!info) return;
    const field = (name: string): number => Number(new RegExp(`^${name}(\\d+)`, 'm').exec(info)?.[1] ?? 0);
    keys.labels(node).set(field('db0:keys='));
    bytes.labels(node).set(field('used_memory:'));
    commands.labels(node).set(field('total_commands_processed:'));
  }

  return {
    registry,
    audit(reads, staleReads) {
      audited.inc(reads);
      stale.inc(staleReads);
    },
    async sample(predictedHitRate) {
      const [samples, infos, refusal] = await Promise.all([
        Promise.all(databases.map(({ database }) => inTime(sampleOf(database)))),
        Promise.all(nodes.map((redis) => inTime(redis.info()))),
        // nginx refuses this method itself, so it answers whatever state the instances are in.
        inTime(gateway.send('TRACE', '/')),
      ]);
      // Nothing is awaited from here on, so neither a late answer nor another scrape can mix with this one.
      for (const metric of sampled) metric.reset();
      if (predictedHitRate !== undefined) predicted.labels('steady').set(predictedHitRate);
      for (const [n, server] of databases.entries()) showDatabase(server, samples[n]);
      for (const [n, info] of infos.entries()) showRedis(`node${n}`, info);
      up.labels('gateway').set(refusal ? 1 : 0);
      const [primary, replica] = samples;
      if (primary && replica) showLag(primary, replica);
    },
    async close() {
      for (const redis of nodes) redis.disconnect();
      await Promise.all(databases.map(({ database }) => database.close()));
    },
  };
}
