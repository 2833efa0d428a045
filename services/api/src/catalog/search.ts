import type { Cache, KindOptions, Source, Spent } from 'shelflife/cache';
import type { Database } from '../db/database.ts';
import type { Replica } from '../db/replica.ts';
import type { Readers } from './pages.ts';

export interface SearchRequest {
  words: string;
  limit: number;
  /** The `next` of the page before. */
  cursor?: string;
  /** The log position of the caller's last write, which the results must include. */
  lsn?: string;
}

interface Item {
  id: number;
  name: string;
  priceCents: number;
}

export interface SearchResult {
  items: Item[];
  next: string | null;
  source: Source;
}

export type Search = (request: SearchRequest, spent: Spent) => Promise<SearchResult>;

type Row = Item & { place: number[] };

type Key = [words: string, limit: number, cursor: string];

const FIRST_PAGE = '1-0-0';

/** Asks the replica, unless it has yet to replay the caller's last write. */
export function searcher(replica: Replica, primary: Database): Search {
  return async ({ words, limit, cursor = FIRST_PAGE, lsn }, spent) => {
    const key: Key = [words, limit, cursor];
    const began = performance.now();
    const fromReplica = await replica(async (database) =>
      (await hasReplayed(database, lsn)) ? find(database, key) : undefined,
    );
    spent.replica = performance.now() - began;
    const found = fromReplica ?? (await find(primary, key));
    spent.primary = performance.now() - began - spent.replica;
    return { ...found, source: fromReplica ? 'replica' : 'primary' };
  };
}

/**
 * Keeps results as lists, which makes them as fresh as pages. Finding the matches is the costly part and rarely
 * changes, so it is a kind of its own: a new price costs only the lookup of one page of products.
 */
export function cachedSearcher(
  cache: Cache,
  databases: Readers,
  options: Omit<KindOptions, 'codec' | 'keep'>,
): { search: Search; close(): void } {
  const matches = cache.define('matches', options, async (key: Key, uses, server) => {
    const { items, next } = await find(databases[server], key);
    uses('product_search');
    return { ids: items.map(({ id }) => id), next };
  });
  const results = cache.define('results', options, async (key: Key, uses, server) => {
    const { ids, next } = await matches.get(key);
    uses('products', { id: ids }, ['name', 'price_cents']);
    const text = `SELECT id, name, price_cents::float8 AS "priceCents"
                  FROM unnest($1::integer[]) WITH ORDINALITY AS found (id, place) JOIN products USING (id) ORDER BY place`;
    return { items: await databases[server].query<Item>({ name: 'results', text, values: [ids] }), next };
  });

  return {
    async search({ words, limit, cursor = FIRST_PAGE }, spent) {
      const { value, source } = await results.read([words, limit, cursor], spent);
      return { ...value, source };
    },
    close() {
      results.close();
      matches.close();
    },
  };
}

/** Asked before the search takes its snapshot: replay only moves forward, so the answer still holds then. */
async function hasReplayed(replica: Database, lsn: string | undefined): Promise<boolean> {
  if (lsn === undefined) return true;
  const text = 'SELECT pg_last_wal_replay_lsn() >= $1::pg_lsn AS reached';
  return (await replica.one<{ reached: boolean }>({ name: 'replayed', text, values: [lsn] })).reached;
}

/** Asks for one row more than the page holds, to learn whether there is a next page. */
async function find(database: Database, [words, limit, cursor]: Key): Promise<Omit<SearchResult, 'source'>> {
  const values = [words, cursor.split('-'), limit + 1];
  const rows = await database.query<Row>({ name: 'search', text: 'SELECT * FROM search_products($1, $2, $3)', values });
  const items = rows.slice(0, limit).map(({ place, ...item }) => item);
  return { items, next: rows.length > limit ? (rows[limit - 1] as Row).place.join('-') : null };
}
