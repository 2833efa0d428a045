import { readFile } from 'node:fs/promises';
import type pg from 'pg';
import type { Logger } from 'pino';

/** Generates `size` products, once, and only in a database that has never held any. True if it did. */
export async function seedCatalog(client: pg.Client, size: number, log: Logger): Promise<boolean> {
  const { rows } = await client.query<{ size: number }>(
    `INSERT INTO generated_catalog SELECT $1::integer
     WHERE $1 > 0 AND NOT EXISTS (SELECT FROM generated_catalog) AND NOT EXISTS (SELECT FROM page_versions)
     RETURNING size`,
    [size],
  );
  if (rows.length === 0) return false;
  log.info({ products: size }, 'generating the catalogue');
  await client.query(await readFile(new URL('seed.sql', import.meta.url), 'utf8'));
  return true;
}
