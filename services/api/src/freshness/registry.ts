import { randomUUID } from 'node:crypto';
import type { Database } from '../db/database.ts';

const HEARTBEAT_MS = 1000;
const EXPIRY_MS = 3000;
/** A connection that takes longer than this over routine work is taken for dead, and replaced. */
export const HUNG_MS = 2000;

/**
 * This instance's row in `page_readers`, and its view of the others. The register is in Postgres because one in Redis
 * would empty on a restart, and writers would stop waiting for instances that still serve pages.
 * No wall clock is involved: a row is removed by a peer that has itself seen it stand still for the expiry period.
 */
export class Registry {
  readonly name = randomUUID();
  /** When the current unbroken registration began, or undefined while there is none. */
  joinedAt: number | undefined;
  readonly #database: Database;
  #beatSentAt = 0;
  #peers = new Map<string, { beat: number; seenAt: number }>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** No peer removes this instance before then. */
  get safeUntil(): number {
    return this.#beatSentAt + EXPIRY_MS;
  }

  /** The other instances, as of the last poll. */
  get peers(): string[] {
    return [...this.#peers.keys()];
  }

  /** Joins or sends a heartbeat, whichever is due. */
  async keepUp(): Promise<void> {
    const sentAt = performance.now();
    if (this.joinedAt === undefined) {
      await this.#database.query({ text: 'SELECT join_readers($1)', values: [this.name] });
      this.joinedAt = performance.now();
      this.#beatSentAt = sentAt;
    } else if (sentAt - this.#beatSentAt >= HEARTBEAT_MS) {
      await this.#beat();
      this.#beatSentAt = sentAt;
    }
  }

  /** Takes in the register as a poll saw it. An instance that is missing from it has to join again. */
  observe({ [this.name]: own, ...others }: Record<string, number>): void {
    if (own === undefined) this.joinedAt = undefined;
    const seenAt = performance.now();
    const before = this.#peers;
    this.#peers = new Map();
    for (const [name, beat] of Object.entries(others)) {
      const known = before.get(name);
      this.#peers.set(name, known?.beat === beat ? known : { beat, seenAt });
    }
  }

  async leave(): Promise<void> {
    await this.#database.query({
      text: 'DELETE FROM page_readers WHERE name = $1',
      values: [this.name],
      query_timeout: HUNG_MS,
    });
  }

  /** Never inserts: if the row is gone, the poll that follows finds that out. */
  async #beat(): Promise<void> {
    const silent = [...this.#peers].filter(([, { seenAt }]) => performance.now() - seenAt >= EXPIRY_MS);
    await this.#database.pipeline([
      {
        name: 'beat',
        text: 'UPDATE page_readers SET beat = beat + 1 WHERE name = $1',
        values: [this.name],
        query_timeout: HUNG_MS,
      },
      ...silent.map(([name, { beat }]) => ({
        text: 'DELETE FROM page_readers WHERE name = $1 AND beat = $2',
        values: [name, beat],
      })),
    ]);
  }
}
