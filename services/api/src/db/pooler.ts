import type { Logger } from 'pino';
import { SettingsError } from '../settings.ts';
import { Database } from './database.ts';

/**
 * The shop sets its timeouts when it connects and prepares its statements, so it needs sessions of its own.
 * PgBouncer refuses those settings, or drops them if it is told to. Any other failure is left to whoever connects next.
 */
export async function refusePooler(variable: string, url: string | undefined, log: Logger): Promise<void> {
  if (!url) return;
  const database = new Database({ name: variable, url, poolSize: 1, waitMs: 1000, statementMs: 1000, log });
  const pooled = await database
    .one<{ source: string }>({ text: "SELECT source FROM pg_settings WHERE name = 'statement_timeout'" })
    .then(
      ({ source }) => source !== 'client',
      ({ cause }) => /unsupported startup parameter/.test(cause?.message),
    );
  await database.close();
  if (pooled) {
    throw new SettingsError(
      `${variable} leads to a pooler such as PgBouncer. Set it to Postgres's own host and port: the shop pools its connections itself (POOL_SIZE).`,
    );
  }
}
