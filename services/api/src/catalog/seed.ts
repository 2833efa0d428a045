import { readFile } from 'node:fs/promises';
import type pg from 'pg';
import type { Logger } from 'pino';
import { PAGE_TABLES } from './watch.ts';

/** Generates `size` products, once, and only in a database that has never held any. Gives the tables that it filled. */
export async function seedCatalog(client: pg.Client, size: number, log: Logger): Promise<string[] | undefined> {
  const { rows } = await client.query(
    '(SELECT FROM generated_catalog) UNION ALL (SELECT FROM products) UNION ALL (SELECT FROM deleted_products) LIMIT 1',
  );
  if (size === 0 || rows.length > 0) return undefined;
  await client.query('INSERT INTO generated_catalog VALUES ($1)', [size]);
  log.info({ products: size }, 'generating the catalogue');
  await client.query(await readFile(new URL('seed.sql', import.meta.url), 'utf8'));
  return [...Object.keys(PAGE_TABLES), 'product_search', 'search_lexicon'];
}
