import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { Database } from '../db/database.ts';

/** The modules that decide what a cached value holds. */
const BUILDERS = ['page', 'search'];

/**
 * A digest of the SQL and the code that build pages and search results. As their `version`, it keeps a deploy from
 * serving the copies of the one before, with nothing for anyone to remember.
 */
export async function shapeOf(primary: Database): Promise<string> {
  const { functions } = await primary.one<{ functions: string }>({
    text: `SELECT string_agg(prosrc, '' ORDER BY proname) AS functions FROM pg_proc
           WHERE proname ~ '^(page|search)_' AND pronamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'products'::regclass)`,
  });
  const code = BUILDERS.map((name) => readFileSync(new URL(name + extname(import.meta.filename), import.meta.url)));
  return hash('sha256', [functions, ...code].join()).slice(0, 8);
}
