import pg from 'pg';
import { Unavailable } from '../unavailable.ts';
import { baseSql, markOf, watchSql } from './base.ts';
import type { Table } from './inspect.ts';
import type { Names } from './names.ts';
import type { Session } from './session.ts';

/** A trigger needs the table's open writers to end. Later writers queue behind that wait, so it is kept this short. */
const LOCK_WAIT_MS = 50;
const INSTALL_MS = 30_000;
/** SQLSTATEs that say "not now": connection, read-only, rollback, resources, lock not available, shutdown or timeout. */
const PASSING = /^(08|25006|40|53|55P03|57)/;

/** Whether trying again later may succeed. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || PASSING.test(error.code ?? '');
}

/** Adds what to do about a missing privilege. */
export function withAdvice(error: unknown): unknown {
  if (error instanceof pg.DatabaseError && error.code === '42501')
    error.message += ". Connect as the tables' owner, or have the owner run installSql(watch, { role }) for this role.";
  return error;
}

export class Installer {
  /** The rules that this instance relies on, by table. */
  readonly rules: Record<string, string[]> = {};
  readonly #session: Session;
  readonly #names: Names;
  #hasBase: boolean;

  constructor(session: Session, names: Names, tables: Table[], installed: string | null) {
    this.#session = session;
    this.#names = names;
    this.#hasBase = installed === markOf(names);
    for (const { name, rules } of tables)
      this.rules[name] = [...(this.rules[name] ?? []), ...rules.map(({ text }) => text)];
  }

  /** Only once: an instance that is running does not undo an `uninstall`. */
  async installBase(): Promise<void> {
    if (!this.#hasBase) await this.#run(baseSql(this.#names), INSTALL_MS / 3);
    this.#hasBase = true;
  }

  /** One table to a transaction, so that no lock is held while another is awaited. */
  async watch(tables: string[]): Promise<void> {
    for (const name of tables) {
      const rules = this.rules[name]?.map((text) => JSON.parse(text).slice(1));
      if (!rules) continue;
      await this.#run(watchSql(this.#names, name, rules), LOCK_WAIT_MS).catch((cause) => {
        if (cause.code !== '55P03') throw cause;
        throw new Unavailable(`The trigger on ${name} is waiting for the table's open transactions to end.`, { cause });
      });
    }
  }

  async #run(sql: string, lockWaitMs: number): Promise<void> {
    await this.#session.json(sql, { lockWaitMs, hungMs: INSTALL_MS });
  }
}
