import type { Cache, Kind, KindOptions, Server } from 'shelflife/cache';
import type { Database } from '../db/database.ts';
import { type LoadPage, type Page, pageCodec } from './page.ts';

export type Pages = Kind<number, Page>;
export type Readers = Record<Server, Database>;

export function definePages(cache: Cache, databases: Readers, load: LoadPage, options: KindOptions<Page>): Pages {
  // Keeping "no such product" would let made-up ids fill the cache.
  const keep = (page: Page): boolean => page.body.length > 0;
  return cache.define('page', { ...options, codec: pageCodec, keep }, (id: number, uses, server) =>
    load(databases[server], id, uses),
  );
}
