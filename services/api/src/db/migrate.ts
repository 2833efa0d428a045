import { fileURLToPath } from 'node:url';
import pg from 'pg';
import Postgrator from 'postgrator';

/** Any constant that no other program on the database uses as an advisory lock. */
const MIGRATION_LOCK = 0x5e1f11fe;
const GLOB_SYNTAX = /[*?()[\]{}]/g;
const STATEMENT_MS = 30 * 60_000;

/**
 * Applies the pending `NNN.do.name.sql` files under `folders`, then runs `seed`, all in one transaction.
 * Instances that start together take turns, and a crash half way leaves nothing behind.
 */
export async function migrate(
  url: string,
  folders: URL[],
  seed?: (client: pg.Client) => Promise<boolean>,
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
    await client.query('BEGIN');
    await client.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
    const execQuery = (sql: string): Promise<pg.QueryResult> => client.query(sql);
    const patterns = folders.map((folder) => `${fileURLToPath(folder).replace(GLOB_SYNTAX, '\\$&')}**/*.do.*.sql`);
    const migrationPattern = patterns as unknown as string; // It goes to glob, which takes a list too.
    await new Postgrator({ driver: 'pg', migrationPattern, newline: 'LF', execQuery }).migrate();
    const seeded = await seed?.(client);
    await client.query('COMMIT');
    if (!seeded) return;
    // Otherwise autovacuum would do this during the first measurements, or again once it heard of the new rows.
    await client.query('SELECT pg_stat_force_next_flush()');
    await client.query('VACUUM (ANALYZE)');
  } finally {
    await client.end();
  }
}
