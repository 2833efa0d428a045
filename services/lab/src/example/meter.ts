// Readings of the running stack. Each comes from the thing measured: the kernel, Postgres's statistics, the API's counters.
import type { Database } from '../../../api/src/db/database.ts';
import { Failure } from '../failure.ts';
import type { Stack } from '../stack.ts';

/**
 * Fields 14 and 15 of /proc/PID/stat are a process's CPU time, and 16 and 17 that of the children it has reaped,
 * in hundredths of a second. The postmaster is read first, so a backend that ends meanwhile is not counted twice.
 * The server reads the files itself, which works in a container as well as outside one.
 */
const CPU_SECONDS = `
  WITH postmaster AS (SELECT split_part(split_part(pg_read_file('/proc/self/stat', 0, 1024, true), ') ', 2), ' ', 2)::integer AS pid)
  SELECT (sum(stat[12]::bigint + stat[13]::bigint + stat[14]::bigint + stat[15]::bigint) / 100)::float8 AS seconds FROM (
    SELECT string_to_array(split_part(pg_read_file('/proc/' || pid || '/stat', 0, 1024, true), ') ', 2), ' ') AS stat
    FROM (SELECT pid FROM postmaster UNION ALL SELECT pid FROM pg_stat_get_activity(NULL)) processes OFFSET 0) stats`;

/** Null where there is no /proc. */
export async function cpuSeconds(database: Database): Promise<number | null> {
  return (await database.one<{ seconds: number | null }>({ name: 'cpu', text: CPU_SECONDS })).seconds;
}

/** Statements that have read part of a page, or all of one. */
export async function pageQueries(database: Database): Promise<number> {
  const text = `SELECT coalesce(sum(calls), 0)::float8 AS calls FROM lab.pg_stat_statements WHERE query LIKE 'SELECT (SELECT line FROM page\\_%'`;
  return (await database.one<{ calls: number }>({ text })).calls;
}

export interface Reading {
  seconds: number;
  primaryCpu: number;
  replicaCpu: number;
  queries: number;
  hits: number;
  misses: number;
}

export async function takeReading({ primary, replica, instances }: Stack): Promise<Reading> {
  const [primaryCpu, replicaCpu, onPrimary, onReplica, ...pages] = await Promise.all([
    cpuSeconds(primary),
    cpuSeconds(replica),
    pageQueries(primary),
    pageQueries(replica),
    ...instances.map((instance) => instance.send('GET', '/metrics')),
  ]);
  if (primaryCpu === null || replicaCpu === null) {
    throw new Failure("Postgres's CPU time can be read only on Linux. Here, use docker compose up.");
  }
  const metrics = pages.map(({ text }) => text).join('\n');
  const reads = (result: string): number =>
    [...metrics.matchAll(new RegExp(`^shelflife_page_reads_total{.*result="${result}"} (\\d+)`, 'gm'))].reduce(
      (sum, [, n]) => sum + Number(n),
      0,
    );
  return {
    seconds: performance.now() / 1000,
    primaryCpu,
    replicaCpu,
    queries: onPrimary + onReplica,
    hits: reads('hit'),
    misses: reads('miss'),
  };
}

export function between(before: Reading, after: Reading): Reading {
  const names = Object.keys(before) as (keyof Reading)[];
  return Object.fromEntries(names.map((name) => [name, after[name] - before[name]])) as Record<keyof Reading, number>;
}
