// Installing and removing without a cache.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { InstallOptions, Postgres, Watch } from '../types.ts';
import { Unavailable } from '../unavailable.ts';
import { baseSql, SIGNATURE, watchSql } from './base.ts';
import { granted } from './following.ts';
import { type Names, namesFor, namesIn, TABLES } from './names.ts';
import { literal, Session } from './session.ts';
import { readWatch } from './watch.ts';

const ROUTINES =
  'join poll beat tidy recall notice replayed epoch between watch reshaped family rule all_of rules_of function_of trigger_of';
const [LOCK_WAIT_MS, RETRY_MS, PATIENCE_MS] = [50, 500, 60_000];

/**
 * What `connect` would install, as text for a migration. Running it twice does no harm.
 * `role` is the one that the service connects as, if the migration runs as another.
 */
export function installSql(watch: Watch, options: InstallOptions & { role?: string | undefined } = {}): string {
  const names = namesFor(options);
  const tables = readWatch(watch).map(({ quoted, rules }) => watchSql(names, quoted, rules));
  const grants = options.role ? [grantSql(names, pg.escapeIdentifier(options.role))] : [];
  return `${[baseSql(names), ...grants, ...tables].join('\n')}\n`;
}

function grantSql(names: Names, role: string): string {
  return `GRANT USAGE ON SCHEMA ${pg.escapeIdentifier(names.schema)} TO ${role};
GRANT EXECUTE ON FUNCTION ${granted(names)} TO ${role};`;
}

/** Removes every installation in the database, or the one that `options` names. Running instances stop caching. */
export async function uninstall(postgres: Postgres, options?: InstallOptions): Promise<void> {
  const session = new Session('postgres', postgres);
  try {
    const found = await session.json<[schema: string, log: string][]>(`
      SELECT coalesce(json_agg(ARRAY[nspname, relname]), '[]')::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE c.oid IN (SELECT objoid FROM pg_description WHERE description = ${literal(SIGNATURE)} AND classoid = 'pg_class'::regclass)`);
    const all = found.map(([schema, log]) => namesIn(schema, log.replace(/_log$/, '')));
    for (const names of options ? [namesFor(options)] : all) await remove(session, names);
  } finally {
    await session.close();
  }
}

/** Objects go by name, since a role that is named like the schema creates its own tables there. */
async function remove(session: Session, { schema, prefix, of }: Names): Promise<void> {
  const listed = (objects: string[]): string => objects.map(of).join(', ');
  const quoted = pg.escapeIdentifier(schema);
  // Instances lose their lease first. Then one table at a time loses its trigger.
  await patiently(session, `DROP ROUTINE IF EXISTS ${listed(ROUTINES.split(' '))}`);
  const handlers = await session.json<string[]>(`
    SELECT coalesce(json_agg(oid::regprocedure), '[]')::text FROM pg_proc
    WHERE pronamespace = to_regnamespace(${literal(quoted)}) AND proname ~ ${literal(`^${prefix}_[0-9a-f]{12}$`)}`);
  for (const handler of handlers) await patiently(session, `DROP FUNCTION ${handler} CASCADE`);
  await patiently(
    session,
    `DROP TABLE IF EXISTS ${listed(TABLES)};
     DO $$ BEGIN
       IF obj_description(to_regnamespace(${literal(quoted)}), 'pg_namespace') = ${literal(SIGNATURE)} THEN DROP SCHEMA ${quoted}; END IF;
     EXCEPTION WHEN dependent_objects_still_exist THEN NULL;
     END $$`,
  );
}

/** Waits for a lock in short tries, so that the table's other users never queue for long. */
async function patiently(session: Session, sql: string): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await session.json(sql, { lockWaitMs: LOCK_WAIT_MS, hungMs: PATIENCE_MS });
    } catch (cause) {
      if ((cause as pg.DatabaseError).code !== '55P03') throw cause;
      if (performance.now() > deadline)
        throw new Unavailable('A transaction has kept a watched table for a minute. Uninstall again later.', { cause });
      await sleep(RETRY_MS);
    }
  }
}
