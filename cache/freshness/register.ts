import { randomUUID } from 'node:crypto';
import type { Installer } from '../postgres/installer.ts';
import type { Names } from '../postgres/names.ts';
import type { Session } from '../postgres/session.ts';

const EXPIRY_MS = 3000;
/** The beat of an instance that has given up its lease. */
const LEFT = -1;

/** Each instance's beat, by name. */
export type Beats = Record<string, number>;

/**
 * This instance's row in the register, and its view of the others. The register is in Postgres because one in Redis
 * would empty on a restart, and writers would stop waiting for instances that still serve copies.
 * No wall clock is involved: a row is removed by a peer that has itself seen it stand still for the expiry period.
 */
export class Register {
  readonly name = randomUUID();
  joined = false;
  /** The other instances that may hold a lease, as of the last poll. */
  peers: string[] = [];
  /** Set when an instance has joined. */
  hasNewcomer = false;
  readonly #session: Session;
  readonly #names: Names;
  readonly #installer: Installer;
  #rows = new Map<string, { beat: number; since: number }>();
  #observedAt = 0;

  constructor(session: Session, names: Names, installer: Installer) {
    this.#session = session;
    this.#names = names;
    this.#installer = installer;
  }

  /** Joins once every trigger that this instance relies on is in place. `alone` is false if others are running. */
  async join(): Promise<{ epoch: string; alone: boolean }> {
    type Reply = { epoch: string; alone: boolean; unwatched: string[] };
    const ask = (): Promise<Reply> => this.#session.call(this.#names.of('join'), [this.name, this.#installer.rules]);
    await this.#installer.installBase();
    let reply = await ask();
    if (reply.unwatched.length > 0) reply = await this.#installer.watch(reply.unwatched).then(ask);
    if (reply.unwatched.length > 0) throw new Error(`The columns of ${reply.unwatched} have changed. Connect again.`);
    this.joined = true;
    this.#observedAt = performance.now();
    return reply;
  }

  /**
   * Takes in the register as a poll saw it. False if an instance that is not in it may still hold a lease: one has
   * vanished without leaving, or could have come and gone unseen.
   */
  observe({ [this.name]: _own, ...others }: Beats): boolean {
    const now = performance.now();
    const complete = now - this.#observedAt < EXPIRY_MS && this.peers.every((peer) => peer in others);
    const before = this.#rows;
    this.#rows = new Map();
    for (const [name, beat] of Object.entries(others)) {
      const known = before.get(name);
      this.#rows.set(name, known?.beat === beat ? known : { beat, since: now });
      this.hasNewcomer ||= !known;
    }
    this.peers = Object.keys(others).filter((name) => others[name] !== LEFT);
    this.#observedAt = now;
    return complete;
  }

  /** Never inserts: if the row is gone, the next poll finds that out. */
  async beat(): Promise<void> {
    const silent = [...this.#rows].filter(([, { since }]) => this.#observedAt - since >= EXPIRY_MS);
    const beats = Object.fromEntries(silent.map(([name, { beat }]) => [name, beat]));
    await this.#session.call(this.#names.of('beat'), [this.name, false, beats]);
  }

  /** Call it after giving up the lease, so that no writer skips an instance that still serves. */
  async leave(): Promise<void> {
    await this.#session.call(this.#names.of('beat'), [this.name, true, {}]);
  }
}
