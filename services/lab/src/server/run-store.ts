import type { Logger } from 'pino';
import type { Database } from '../../../api/src/db/database.ts';
import { isWhole, type RunSummary, type SavedRun } from '../run/saved.ts';

export const KEPT_RUNS = 500;
const RETRY_MS = 2000;

export interface RunFilter {
  kind?: string;
  name?: string;
  /** Only runs that passed or failed. */
  whole?: boolean;
  limit?: number;
}

/** `json`, since `jsonb` would reorder keys and refuse some of what users type. */
const TABLE = `CREATE TABLE IF NOT EXISTS lab.runs (
  id text PRIMARY KEY, started_at timestamptz NOT NULL, kind text NOT NULL, name text NOT NULL, whole boolean NOT NULL,
  summary json NOT NULL, run json NOT NULL)`;

/** The last whole result of the example and of each lesson stays, however many runs follow it. */
const PRUNE = `DELETE FROM lab.runs
  WHERE id IN (SELECT id FROM lab.runs ORDER BY started_at DESC OFFSET ${KEPT_RUNS})
    AND id NOT IN (SELECT DISTINCT ON (name) id FROM lab.runs WHERE whole AND kind IN ('example', 'lesson')
                   ORDER BY name, started_at DESC)`;

export function summaryOf({ switches: _s, changes: _c, report: _r, charts: _ch, ...summary }: SavedRun): RunSummary {
  return summary;
}

/** Saved runs, on the primary. One that ends while the primary is away waits in memory until it is back. */
export class RunStore {
  readonly #database: Database;
  readonly #log: Logger;
  readonly #waiting = new Map<string, SavedRun>();
  #retry: NodeJS.Timeout | undefined;

  constructor(database: Database, log: Logger) {
    this.#database = database;
    this.#log = log;
  }

  async prepare(): Promise<void> {
    await this.#database.query({ text: TABLE });
  }

  /** It never rejects. */
  async save(run: SavedRun): Promise<void> {
    this.#waiting.set(run.id, run);
    for (const id of [...this.#waiting.keys()].slice(0, -KEPT_RUNS)) this.#waiting.delete(id);
    await this.#flush();
  }

  async get(id: string): Promise<SavedRun | undefined> {
    const text = 'SELECT run FROM lab.runs WHERE id = $1';
    return this.#waiting.get(id) ?? (await this.#database.query<{ run: SavedRun }>({ text, values: [id] }))[0]?.run;
  }

  /** Newest first. */
  async list({ kind, name, whole = false, limit }: RunFilter): Promise<RunSummary[]> {
    const waiting = [...this.#waiting.values()]
      .filter((run) => run.kind === (kind ?? run.kind) && run.name === (name ?? run.name))
      .filter((run) => !whole || isWhole(run.outcome));
    const rows = await this.#database.query<{ summary: RunSummary }>({
      text: `SELECT summary FROM lab.runs
             WHERE kind = coalesce($1, kind) AND name = coalesce($2, name) AND (whole OR NOT $3) AND id <> ALL ($4)
             ORDER BY started_at DESC LIMIT $5`,
      values: [kind, name, whole, waiting.map(({ id }) => id), limit],
    });
    return [...waiting.map(summaryOf), ...rows.map(({ summary }) => summary)]
      .sort((a, b) => b.startedAt.localeCompare(a.startedAt))
      .slice(0, limit);
  }

  async close(): Promise<void> {
    await this.#flush();
    clearTimeout(this.#retry);
  }

  async #flush(): Promise<void> {
    try {
      for (const run of this.#waiting.values()) {
        const { id, startedAt, kind, name, outcome } = run;
        const values = [id, startedAt, kind, name, isWhole(outcome), summaryOf(run), run];
        const text = 'INSERT INTO lab.runs VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING';
        await this.#database.pipeline([{ text, values }, { text: PRUNE }]);
        this.#waiting.delete(id);
      }
    } catch (err) {
      this.#log.warn({ err, waiting: this.#waiting.size }, 'could not save a run yet');
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#flush(), RETRY_MS).unref();
    }
  }
}
