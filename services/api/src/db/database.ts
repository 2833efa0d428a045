import pg from 'pg';
import type { Logger } from 'pino';
import { Unavailable } from '../unavailable.ts';

/** `query_timeout` gives up on this statement sooner than the pool would. */
export type Statement = pg.QueryConfig & { query_timeout?: number };

export interface DatabaseOptions {
  url: string;
  /** Shown as `application_name` and in errors. */
  name: string;
  poolSize: number;
  /** The longest wait for a connection, free or new. */
  waitMs: number;
  statementMs: number;
  log: Logger;
}

/** Past this many waiters a request is refused at once, which keeps memory flat under overload. */
const MAX_WAITING = 1000;
/** The server gets this long to report its own timeout before the connection counts as hung. */
const GRACE_MS = 250;
/** SQLSTATE classes that say "not now": connection, rollback, resources, lock not available, shutdown or timeout. */
const TRANSIENT = /^(08|40|53|55P03|57)/;

/** A connection pool in which every wait is bounded and every outage is an `Unavailable`. */
export class Database {
  readonly pool: pg.Pool;
  readonly #name: string;

  constructor({ url, name, poolSize, waitMs, statementMs, log }: DatabaseOptions) {
    this.#name = name;
    this.pool = new pg.Pool({
      connectionString: url,
      application_name: `shelflife-${name}`,
      max: poolSize,
      pipeline: true,
      connectionTimeoutMillis: waitMs,
      statement_timeout: statementMs,
      query_timeout: statementMs + GRACE_MS,
      idle_in_transaction_session_timeout: statementMs,
      idleTimeoutMillis: 60_000,
      options: '-c plan_cache_mode=force_generic_plan -c jit=off',
    });
    this.pool.on('error', (err) => log.warn({ database: name, reason: err.message }, 'idle connection lost'));
    // A checked-out client also reports a lost connection through its queries, where it is handled.
    this.pool.on('connect', (client) => client.on('error', () => {}));
  }

  async query<Row extends pg.QueryResultRow>(statement: Statement): Promise<Row[]> {
    const [rows] = await this.pipeline<[Row]>([statement]);
    return rows;
  }

  /** For a statement that always gives one row. */
  async one<Row extends pg.QueryResultRow>(statement: Statement): Promise<Row> {
    const [[row]] = await this.pipeline<[Row]>([statement]);
    return row as Row;
  }

  /** Runs the statements in order on one connection, in one round trip, and returns the rows of each. */
  async pipeline<Rows extends unknown[]>(statements: Statement[]): Promise<{ [N in keyof Rows]: Rows[N][] }> {
    if (this.pool.waitingCount >= MAX_WAITING) throw new Unavailable(`The ${this.#name} database is overloaded.`);
    let client: pg.PoolClient | undefined;
    try {
      client = await this.pool.connect();
      const results = await Promise.all(sendTogether(client, statements));
      client.release();
      return results.map((result) => result.rows) as { [N in keyof Rows]: Rows[N][] };
    } catch (cause) {
      const refused = cause instanceof pg.DatabaseError && cause.severity === 'ERROR';
      // A failure inside a pipelined transaction is rolled back by its COMMIT, so that connection can serve again.
      client?.release(!refused);
      if (refused && !TRANSIENT.test(cause.code ?? '')) throw cause;
      throw new Unavailable(`The ${this.#name} database did not answer in time.`, { cause });
    }
  }

  async close(): Promise<void> {
    await this.pool.end();
  }
}

/** Corking the socket turns one system call per statement into one for all. */
function sendTogether(client: pg.PoolClient, statements: Statement[]): Promise<pg.QueryResult>[] {
  const { stream } = (client as unknown as pg.Client).connection;
  stream.cork();
  const results = statements.map((statement) => client.query(statement));
  stream.uncork();
  return results;
}

/** True when Postgres itself rejected the statement, so that none of it was committed. */
export function wasRolledBack(error: unknown): boolean {
  const cause = error instanceof Unavailable ? error.cause : error;
  return cause instanceof pg.DatabaseError && cause.severity === 'ERROR';
}
