import { setTimeout as sleep } from 'node:timers/promises';
import type { Names } from '../postgres/names.ts';
import type { Session } from '../postgres/session.ts';
import type { Poll } from '../types.ts';
import type { Barrier } from './barrier.ts';
import { type Floors, tickOf } from './floors.ts';
import { type Lease, moment } from './lease.ts';
import type { Ledger } from './ledger.ts';
import type { Beats, Register } from './register.ts';
import type { Replica } from './replica.ts';

export const POLL_MS = 200;

/** What the SQL function `poll` gives. It is null while a new epoch is due. */
interface Reply {
  epoch: string;
  snapshot: string;
  beats: Beats;
  /** One for each changed row. Null if there were too many. */
  rows: [xid: number, ...tags: number[]][] | null;
  /** Rows after the cursor have been pruned. */
  behind: boolean;
  /** The catalogue shows a change that fired no trigger. */
  reshaped?: boolean;
  lsn?: number;
}

interface History {
  epoch: string;
  snapshot: string;
  horizon: number;
  entries: [tags: number[], ticks: number[]][];
}

export interface PollerParts {
  session: Session;
  names: Names;
  floors: Floors;
  ledger: Ledger;
  lease: Lease;
  register: Register;
  barrier: Barrier;
  replica: Replica | undefined;
}

/** Follows the log on the primary. Ids are not in commit order, so the cursor is a snapshot. */
export class Poller {
  /** When the last full poll was sent, on the monotonic clock. */
  sentAt = 0;
  /** The tables whose changes fire no trigger now. Each poll counts them as changed. */
  blind: string[] = [];
  readonly #parts: PollerParts;
  #cursor: string | undefined;
  /** The snapshot in which the catalogue was last found unchanged. */
  #inspected: string | null = null;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;
  #stopped = false;

  constructor(parts: PollerParts) {
    this.#parts = parts;
  }

  /** A poll that begins after this call. Callers that arrive during one share the next. */
  poll(): Promise<void> {
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      const polling = this.#poll();
      this.#running = polling.catch(() => this.#parts.lease.fail());
      return polling;
    });
    return this.#next;
  }

  hasSeen(xid: number): boolean {
    const { ledger, floors, register } = this.#parts;
    return register.joined && (ledger.get(xid)?.tick ?? Number.POSITIVE_INFINITY) <= floors.polled;
  }

  /** Polls, unless one has already seen all of the transaction. */
  past(xid: number): Promise<void> {
    return this.hasSeen(xid) && this.blind.length === 0 ? Promise.resolve() : this.poll();
  }

  /** It leaves the catalogue alone, so it grants no lease. */
  rider(): Poll {
    const { names, floors } = this.#parts;
    const text = `SELECT ${names.of('poll')}($1, $2, $3, $4)::text AS poll`;
    const [epoch, cursor] = [floors.epoch, this.#cursor];
    return {
      statement: { name: `${names.prefix}-poll`, text, values: this.#arguments(null) },
      finish: (rows) => {
        const reply: Reply | null = JSON.parse((rows[0] as { poll: string | null }).poll ?? 'null');
        if (cursor && this.#cursor && reply?.epoch === epoch && this.#isMine(reply)) this.#take(reply);
      },
    };
  }

  /** Dates the log's rows for instances that start later, and prunes it. True if more is left to prune. */
  async tidy(): Promise<boolean> {
    const { session, names, floors, ledger } = this.#parts;
    if (!this.#cursor) return false;
    return session.call(names.of('tidy'), [floors.epoch, this.#cursor, floors.polled, ledger.ticks]);
  }

  stop(): void {
    this.#stopped = true;
    this.#parts.lease.revoke();
    this.#parts.lease.fail();
  }

  async #poll(attempt = 1): Promise<void> {
    const { session, names, ledger, lease, register } = this.#parts;
    if (this.#stopped) throw new Error('The cache is closed.');
    if (!register.joined) await this.#join();
    if (!this.#cursor) await this.#catchUp();

    const sent = moment();
    this.sentAt = sent.monotonic;
    let reply = await session.call<Reply | null>(names.of('poll'), this.#arguments(this.#inspected ?? '1:1:'));
    this.#inspected = reply?.reshaped ? null : (reply?.snapshot ?? null);
    this.blind = reply?.reshaped ? await session.call(names.of('notice'), []) : [];
    if (reply?.reshaped) reply = await session.call(names.of('poll'), this.#arguments(null));

    if (!reply || !this.#isMine(reply)) {
      // The database may have gone back in time, or writers may have stopped waiting for this instance.
      lease.revoke();
      register.joined = false;
    } else if (reply.behind) {
      await this.#catchUp();
    } else {
      this.#take(reply);
      ledger.forgetOld();
      return this.#stopped ? undefined : lease.grant(sent);
    }
    if (attempt === 3) throw new Error('The database keeps changing its epoch or its register.');
    await this.#poll(attempt + 1);
  }

  async #join(): Promise<void> {
    const { floors, ledger, register, barrier, replica } = this.#parts;
    const { epoch, alone } = await register.join();
    barrier.doubt();
    if (epoch === floors.epoch) return;
    const starting = floors.epoch === '';
    ledger.reset(epoch);
    replica?.reset();
    this.#cursor = undefined;
    // The others date their latest changes when they see this instance. Undated, those would cost it hits.
    if (starting && !alone) await sleep(1.5 * POLL_MS);
  }

  /** Takes from the history what the log no longer holds. */
  async #catchUp(): Promise<void> {
    const { session, names, floors, barrier } = this.#parts;
    const history = await session.call<History | null>(names.of('recall'), [floors.polled]);
    if (history?.epoch !== floors.epoch) return;
    floors.raiseAll(history.horizon > floors.polled ? history.horizon : 0);
    for (const [tags, ticks] of history.entries)
      for (const [n, tag] of tags.entries()) floors.raise({ xid: 0, tick: ticks[n] as number }, [tag]);
    barrier.doubt();
    this.#advance(history.snapshot);
  }

  /** Riders may come back in any order. Each covers everything after some earlier cursor, so the highest tick wins. */
  #take({ snapshot, beats, rows, behind, lsn }: Reply): void {
    const { floors, ledger, register, barrier, replica } = this.#parts;
    if (behind) return;
    const tick = tickOf(snapshot);
    const changes = new Map<number, Set<number>>();
    for (const [xid, ...tags] of rows ?? []) {
      const all = changes.get(xid) ?? new Set();
      for (const tag of tags) all.add(tag);
      changes.set(xid, all);
    }
    for (const [xid, tags] of changes) ledger.learn(xid, tick, [...tags]);
    if (!rows) floors.raiseAll(tick);
    if (lsn) replica?.note([tick, lsn]);
    const complete = this.#advance(snapshot) ? register.observe(beats) : true;
    if (!rows || !complete) barrier.doubt();
  }

  #advance(snapshot: string): boolean {
    const { floors } = this.#parts;
    if (tickOf(snapshot) < floors.polled) return false;
    this.#cursor = snapshot;
    floors.polled = tickOf(snapshot);
    floors.hear(floors.polled);
    return true;
  }

  #isMine({ epoch, beats }: Reply): boolean {
    const { floors, register } = this.#parts;
    return register.joined && epoch === floors.epoch && register.name in beats;
  }

  #arguments(inspected: string | null): unknown[] {
    return [this.#cursor ?? null, this.#parts.floors.polled, inspected, this.#parts.replica !== undefined];
  }
}
