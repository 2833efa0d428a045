import pg from 'pg';
import type { Logger } from 'pino';
import { Unavailable } from 'shelflife/cache';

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

/**
 * Past this many waiters a request is refused at once, which keeps memory flat under overload. Below it a refusal takes
 * `waitMs`: clients that ask again at once would otherwise spin, and take the processor from the rest.
 */
export const MAX_WAITING = 10_000;
const SESSION = '-c plan_cache_mode=force_generic_plan -c jit=off -c default_transaction_isolation=read\\ committed';
const READ_ONLY = '25006';
/** The server gets this long to report its own timeout before the connection counts as hung. */
const GRACE_MS = 250;
/** SQLSTATE classes that say "not now": connection, read-only, rollback, resources, lock not available, shutdown or timeout. */
const TRANSIENT = /^(08|25006|40|53|55P03|57)/;

/** A connection pool in which every wait is bounded and every outage is an `Unavailable`. */
export class Database {
  readonly pool: pg.Pool;
  readonly #name: string;
  /** Made once, because under overload thousands a second are refused. */
  readonly #busy: Unavailable;

  constructor({ url, name, poolSize, waitMs, statementMs, log }: DatabaseOptions) {
    this.#name = name;
    this.#busy = new Unavailable(`The ${name} database has no free connection.`);
    this.pool = new pg.Pool({
      ...withSession(url),
      application_name: `shelflife-${name}`,
      max: poolSize,
      pipeline: true,
      connectionTimeoutMillis: waitMs,
      statement_timeout: statementMs,
      query_timeout: statementMs + GRACE_MS,
      idle_in_transaction_session_timeout: statementMs,
      idleTimeoutMillis: 60_000,
    });
    this.pool.on('error', (err) => log.debug({ database: name, reason: err.message }, 'idle connection lost'));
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
  pipeline<Rows extends unknown[]>(statements: Statement[]): Promise<{ [N in keyof Rows]: Rows[N][] }> {
    return this.#send(statements, statements.length) as Promise<{ [N in keyof Rows]: Rows[N][] }>;
  }

  /** Like `pipeline`, but only `write` can fail it: once that has committed, a later statement that fails has no rows. */
  commit<Rows extends unknown[]>(
    write: Statement,
    ...afterwards: Statement[]
  ): Promise<{ [N in keyof Rows]: Rows[N][] }> {
    return this.#send([write, ...afterwards], 1) as Promise<{ [N in keyof Rows]: Rows[N][] }>;
  }

  async #send(statements: Statement[], essential: number): Promise<unknown[][]> {
    if (this.pool.waitingCount >= MAX_WAITING) throw this.#busy;
    const client = await this.#connect();
    let broken = false;
    const excuse = (cause: unknown): { rows: unknown[] } => {
      // A session can stay read-only after the server has stopped being so, or after its address has moved.
      broken ||= !isRefusal(cause) || cause.code === READ_ONLY;
      return { rows: [] };
    };
    try {
      const sent = sendTogether(client, statements);
      const results = await Promise.all(sent.map((result, n) => (n < essential ? result : result.catch(excuse))));
      return results.map((result) => result.rows);
    } catch (cause) {
      excuse(cause);
      if (isRefusal(cause) && !TRANSIENT.test(cause.code ?? '')) throw cause;
      const trouble = isRefusal(cause) && cause.code === READ_ONLY ? 'is read-only' : 'did not answer in time';
      throw new Unavailable(`The ${this.#name} database ${trouble}.`, { cause });
    } finally {
      // A failure inside a pipelined transaction is rolled back by its COMMIT, so that connection can serve again.
      client.release(broken);
    }
  }

  /** With a callback, because the pool's promise takes a stack trace for each failure. */
  #connect(): Promise<pg.PoolClient> {
    return new Promise((resolve, reject) =>
      this.pool.connect((cause, client) => {
        if (!cause) resolve(client as pg.PoolClient);
        else if (cause.message === 'timeout exceeded when trying to connect') reject(this.#busy);
        else reject(new Unavailable(`The ${this.#name} database did not answer in time.`, { cause }));
      }),
    );
  }

  async close(): Promise<void> {
    await this.pool.end();
  }
}

/** pg lets a URL's `options`, such as a search path, replace the pool's. Here they add up. */
function withSession(url: string): pg.PoolConfig {
  const parsed = new URL(url);
  const own = parsed.searchParams.get('options');
  if (own === null) return { connectionString: url, options: SESSION };
  parsed.searchParams.delete('options');
  return { connectionString: parsed.href, options: `${own} ${SESSION}` };
}

/** Corking the socket turns one system call per statement into one for all. */
function sendTogether(client: pg.PoolClient, statements: Statement[]): Promise<pg.QueryResult>[] {
  const { stream } = (client as unknown as pg.Client).connection;
  stream.cork();
  const results = statements.map((statement) => client.query(statement));
  stream.uncork();
  return results;
}

function isRefusal(cause: unknown): cause is pg.DatabaseError {
  return cause instanceof pg.DatabaseError && cause.severity === 'ERROR';
}

/** The SQLSTATE, if Postgres itself rejected the statement, so that none of it was committed. */
export function rolledBackWith(error: unknown): string | undefined {
  const cause = error instanceof Unavailable ? error.cause : error;
  return isRefusal(cause) ? cause.code : undefined;
}
