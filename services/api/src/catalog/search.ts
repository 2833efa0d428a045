import type { Database } from '../db/database.ts';
import type { Replica } from '../db/replica.ts';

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
  source: 'replica' | 'primary';
}

export type Search = (request: SearchRequest) => Promise<SearchResult>;

type Row = Item & { place: number[] };

export function searcher(replica: Replica, primary: Database): Search {
  return async (request) => {
    const rows = await replica(async (database) =>
      (await hasReplayed(database, request.lsn)) ? find(database, request) : undefined,
    );
    if (rows) return toResult(rows, request.limit, 'replica');
    return toResult(await find(primary, request), request.limit, 'primary');
  };
}

/** Asked before the search takes its snapshot: replay only moves forward, so the answer still holds then. */
async function hasReplayed(replica: Database, lsn: string | undefined): Promise<boolean> {
  if (lsn === undefined) return true;
  const text = 'SELECT pg_last_wal_replay_lsn() >= $1::pg_lsn AS reached';
  return (await replica.one<{ reached: boolean }>({ name: 'replayed', text, values: [lsn] })).reached;
}

/** Asks for one row more than the page holds, to learn whether there is a next page. */
function find(database: Database, { words, limit, cursor = '1-0-0' }: SearchRequest): Promise<Row[]> {
  const values = [words, cursor.split('-'), limit + 1];
  return database.query({ name: 'search', text: 'SELECT * FROM search_products($1, $2, $3)', values });
}

function toResult(rows: Row[], limit: number, source: SearchResult['source']): SearchResult {
  const items = rows.slice(0, limit).map(({ place, ...item }) => item);
  return { items, next: rows.length > limit ? (rows[limit - 1] as Row).place.join('-') : null, source };
}
