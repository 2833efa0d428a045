import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import DataLoader from 'dataloader';
import type { Poll } from 'shelflife/cache';
import { type Database, rolledBackWith } from '../db/database.ts';
import { type Change, type Result, sectionsChangedBy } from './change.ts';
import type { Lines, Section } from './page.ts';

export interface Committed {
  /** One for each change. */
  results: Result[];
  /** The sections of the product's page that the changes altered, if they were asked for and nothing else was. */
  lines: Lines | undefined;
  /** Null if nothing was written. */
  xid: string | null;
  /** A position in the primary's log at or after the commit, if Postgres would give one. */
  lsn: string | undefined;
}

/** Commits changes to one product, in order: all of them, or none. */
export type Commit = (changes: Change[]) => Promise<Committed>;

export interface CommitOptions {
  withLines: boolean;
  /** Travels behind each commit. */
  poll?: () => Poll;
  onCommit?: () => void;
  /** The longest that a commit waits for the one before it. */
  gatherMs?: number;
}

interface Written {
  results: Result[];
  lines: string[];
  xid: string | null;
}

const MAX_PRODUCTS = 64;
const LOCK_NOT_AVAILABLE = '55P03';
/** A commit that several products share gives up quickly on a row lock, so one that is blocked cannot hold up the rest. */
const LOCK_WAIT_MS = { shared: 25, alone: 200 };
/** A blocked write gives its connection back between tries, for this long in all. */
const PATIENCE_MS = 1500;
/** The written position covers a commit only if that waited for the disk. */
const LSN = {
  name: 'lsn',
  text: "SELECT CASE current_setting('synchronous_commit') WHEN 'off' THEN pg_current_wal_insert_lsn() ELSE pg_current_wal_lsn() END AS lsn",
};

/**
 * Products whose changes arrive together, or while a commit is on its way, share one statement and one commit.
 * Nothing is sent twice unless Postgres has said that it rolled the first try back.
 */
export function committer(database: Database, { withLines, poll, onCommit, gatherMs = 10 }: CommitOptions): Commit {
  /** Settles a turn after the latest commit, so that the writers who waited for its locks can join the next. */
  let cleared: Promise<unknown> = Promise.resolve();
  const shared = new DataLoader<Change[], Committed | undefined>(commitTogether, {
    cache: false,
    maxBatchSize: MAX_PRODUCTS,
    batchScheduleFn: (dispatch) =>
      void Promise.race([cleared, sleep(gatherMs, undefined, { ref: false })]).then(() => setImmediate(dispatch)),
  });

  /** Undefined for those that have to go alone: a product's second entry, and all of a commit that was rolled back. */
  async function commitTogether(entries: readonly Change[][]): Promise<(Committed | undefined)[]> {
    const idOf = (changes: Change[]): number => changes[0]?.id as number;
    // Id order avoids deadlocks.
    const together = [...new Map(entries.toReversed().map((changes) => [idOf(changes), changes])).values()];
    together.sort((a, b) => idOf(a) - idOf(b));
    if (together.length === 1) return entries.map(() => undefined);
    const committed = await send(together, LOCK_WAIT_MS.shared).catch((error) => {
      if (rolledBackWith(error)) return [];
      throw error;
    });
    return entries.map((changes) => committed[together.indexOf(changes)]);
  }

  async function commitAlone(changes: Change[]): Promise<Committed> {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      try {
        return (await send([changes], LOCK_WAIT_MS.alone))[0] as Committed;
      } catch (error) {
        if (rolledBackWith(error) !== LOCK_NOT_AVAILABLE || performance.now() > deadline) throw error;
      }
    }
  }

  async function send(entries: Change[][], lockWaitMs: number): Promise<Committed[]> {
    const sections = entries.map((changes) => (withLines ? sectionsOf(changes) : undefined));
    const wanted = entries.flatMap((changes, n) => sections[n]?.map((section) => [changes[0]?.id, section]) ?? []);
    const rider = poll?.();
    const values = [JSON.stringify(entries.flat()), JSON.stringify(wanted), lockWaitMs];
    const sent = database.commit<[{ written: Written }, { lsn: string }, unknown]>(
      { name: 'write', text: 'SELECT write_products($1, $2, $3) AS written', values },
      LSN,
      ...(rider ? [rider.statement] : []),
    );
    cleared = Promise.allSettled([sent]).then(() => nextTurn());
    const [[row], [position], polled] = await sent;
    onCommit?.();
    if (polled?.length) rider?.finish(polled);

    const { results, lines, xid } = (row as { written: Written }).written;
    return entries.map((changes, n) => ({
      results: results.splice(0, changes.length),
      lines: sections[n] && Object.fromEntries(sections[n].map((section) => [section, lines.shift()])),
      xid,
      lsn: position?.lsn,
    }));
  }

  // A change that alters other pages goes alone, so that a shared commit alters no more of a page than its lines.
  return async (changes) => (sectionsOf(changes) && (await shared.load(changes))) ?? commitAlone(changes);
}

function sectionsOf(changes: Change[]): Section[] | undefined {
  const sections = changes.map(sectionsChangedBy);
  return sections.includes(undefined) ? undefined : [...new Set(sections.flat() as Section[])];
}
