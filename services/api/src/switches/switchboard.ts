import { isDeepStrictEqual } from 'node:util';
import type { Database, Statement } from '../db/database.ts';
import type { Switches } from './switches.ts';

const FOLLOW_MS = 1000;
const UNSAFE_SECONDS = 300;

interface Row {
  revision: string;
  overrides: Partial<Switches>;
  unsafeMs: number;
}

const ROW = `revision, overrides,
  (extract(epoch FROM greatest(unsafe_until, now()) - now()) * 1000)::float8 AS "unsafeMs"`;

/** The switches in force. They are kept in Postgres, so every instance follows a change within a second. */
export class Switchboard {
  current: Switches;
  readonly #database: Database;
  readonly #defaults: Switches;
  readonly #onChange: (switches: Switches) => void;
  readonly #timer: NodeJS.Timeout;
  #revision = -1;
  #overrides: Partial<Switches> = {};
  #unsafeUntil = 0;

  constructor(database: Database, defaults: Switches, onChange: (switches: Switches) => void) {
    this.current = defaults;
    this.#database = database;
    this.#defaults = defaults;
    this.#onChange = onChange;
    // `guard=off` has to end on time even when the database is away.
    this.#timer = setInterval(() => this.sync().catch(() => this.#apply()), FOLLOW_MS);
  }

  /** How long `guard=off` has left. */
  get unsafeSeconds(): number {
    return this.current.guard === 'off' ? Math.ceil((this.#unsafeUntil - performance.now()) / 1000) : 0;
  }

  async sync(): Promise<void> {
    await this.#run({ name: 'switches', text: `SELECT ${ROW} FROM switches` });
  }

  async set(changes: Partial<Switches>): Promise<void> {
    await this.#run({
      text: `UPDATE switches SET revision = revision + 1, overrides = overrides || $1,
         unsafe_until = CASE WHEN $1 ->> 'guard' = 'off' THEN now() + interval '${UNSAFE_SECONDS} s' ELSE unsafe_until END
       RETURNING ${ROW}`,
      values: [changes],
    });
  }

  async reset(): Promise<void> {
    await this.#run({ text: `UPDATE switches SET revision = revision + 1, overrides = '{}' RETURNING ${ROW}` });
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #run(statement: Statement): Promise<void> {
    const sentAfter = this.#revision;
    const row = await this.#database.one<Row>(statement);
    // Replies can overtake each other. A lower revision with nothing in between is a restored database, and counts.
    if (this.#revision !== sentAfter && Number(row.revision) < this.#revision) return;
    this.#revision = Number(row.revision);
    this.#overrides = row.overrides;
    this.#unsafeUntil = performance.now() + row.unsafeMs;
    this.#apply();
  }

  #apply(): void {
    const next = { ...this.#defaults, ...this.#overrides };
    if (performance.now() >= this.#unsafeUntil) next.guard = 'on';
    if (isDeepStrictEqual(next, this.current)) return;
    this.current = next;
    this.#onChange(next);
  }
}
