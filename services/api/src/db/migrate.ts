import { fileURLToPath } from 'node:url';
import pg from 'pg';
import Postgrator from 'postgrator';

/** Any constant that no other program on the database uses as an advisory lock. */
const MIGRATION_LOCK = 0x5e1f11fe;
const GLOB_SYNTAX = /[*?()[\]{}]/g;
const STATEMENT_MS = 30 * 60_000;
/** Under Postgrator's default name, another program's ledger would pass for this one's. */
const LEDGER = 'shelflife_migrations';
/** The first release kept it under that name, beside a table that only it had. */
const RENAME_LEDGER = `DO $$ BEGIN
  IF to_regclass('page_reach_lock') IS NOT NULL THEN ALTER TABLE schemaversion RENAME TO ${LEDGER}; END IF;
END $$`;

/**
 * Applies the pending `NNN.do.name.sql` files under `folder`, then runs `seed`, all in one transaction.
 * `seed` gives the tables that it filled, if any.
 * Instances that start together take turns, and a crash half way leaves nothing behind.
 */
export async function migrate(
  url: string,
  folder: URL,
  seed?: (client: pg.Client) => Promise<string[] | undefined>,
): Promise<void> {
  const client = new pg.Client({
    connectionString: url,
    application_name: 'shelflife-migrate',
    connectionTimeoutMillis: 5000,
    query_timeout: STATEMENT_MS,
  });
  client.on('error', () => {}); // The query in progress rejects with the same error.
  await client.connect();
  try {
    await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
    await client.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
    await client.query(RENAME_LEDGER);
    const execQuery = (sql: string): Promise<pg.QueryResult> => client.query(sql);
    const migrationPattern = `${fileURLToPath(folder).replace(GLOB_SYNTAX, '\\$&')}**/*.do.*.sql`;
    await new Postgrator({ driver: 'pg', schemaTable: LEDGER, migrationPattern, newline: 'LF', execQuery }).migrate();
    const seeded = await seed?.(client);
    await client.query('COMMIT');
    if (!seeded) return;
    // Otherwise autovacuum would do this during the first measurements, or again once it heard of the new rows.
    await client.query('SELECT pg_stat_force_next_flush()');
    await client.query(`VACUUM (ANALYZE) ${seeded.join(', ')}`);
  } finally {
    await client.end();
  }
}
