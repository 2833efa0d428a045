import pg from 'pg';
import type { Postgres } from '../types.ts';
import { within } from '../within.ts';

/** A connection that takes longer than this over routine work is taken for dead, and replaced. */
const HUNG_MS = 2000;
const CONNECT_MS = 5000;
const CLOSE_MS = 500;

export function literal(value: unknown): string {
  if (value === null || value === undefined) return 'NULL';
  return pg.escapeLiteral(typeof value === 'object' ? JSON.stringify(value) : String(value));
}

/**
 * The library's own connection, so that a busy pool cannot lapse the lease. Each call is one message and one
 * transaction, and leaves nothing in the session, so it works through PgBouncer in transaction mode.
 */
export class Session {
  readonly #pool: pg.Pool;

  constructor(option: string, postgres: Postgres) {
    const url = typeof postgres === 'string' ? postgres.trim() : undefined;
    // Spread out, a pool or a URL object says nothing, and pg would go to its default host.
    const isOptions = typeof postgres === 'object' && postgres?.constructor?.name === 'Object';
    if (!isOptions && !/^(postgres(ql)?:\/\/|socket:|\/)/.test(url ?? ''))
      throw new TypeError(`${option} must be a URL like postgres://user:password@host:5432/database, or pg's options.`);
    this.#pool = new pg.Pool({
      application_name: 'shelflife-poller',
      connectionTimeoutMillis: CONNECT_MS,
      ...(url ? { connectionString: url } : (postgres as object)),
      max: 1,
      idleTimeoutMillis: 60_000,
    });
    this.#pool.on('error', () => {}); // The next query connects again, or rejects with the cause.
  }

  /** Runs statements at READ COMMITTED, and gives the JSON text that the last of them selects. */
  async json<T>(sql: string, { lockWaitMs = 1000, hungMs = HUNG_MS } = {}): Promise<T> {
    const text = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = ${lockWaitMs}; ${sql}`;
    const query = { text, rowMode: 'array', query_timeout: hungMs };
    const results = (await this.#pool.query(query)) as unknown as pg.QueryArrayResult[];
    return JSON.parse(results.at(-1)?.rows[0]?.[0] || 'null');
  }

  call<T>(name: string, values: unknown[]): Promise<T> {
    return this.json(`SELECT ${name}(${values.map(literal).join(', ')})::text`);
  }

  async close(): Promise<void> {
    await within(this.#pool.end(), CLOSE_MS);
  }
}
