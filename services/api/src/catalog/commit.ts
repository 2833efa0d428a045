import DataLoader from 'dataloader';
import type { Committed } from '../cache/write-path.ts';
import { type Database, wasRolledBack } from '../db/database.ts';
import type { Changes, PageVersion } from '../freshness/freshness.ts';
import { type Change, type Refusal, reachesOtherPages, sectionsChangedBy } from './change.ts';
import { type Section, swapSections } from './page.ts';

export interface Accepted extends Committed {
  outcome: 'done' | 'replayed';
  id: number;
  version: number;
  /** A position in the primary's log at or after the commit. */
  lsn: string;
}

export type Result = Accepted | (Committed & { outcome: Refusal });
export type Commit = (change: Change) => Promise<Result>;

type Request = Change & { sections?: Section[] };
type Reply =
  | { outcome: 'done'; id: number; sections?: string[] | null }
  | { outcome: 'replayed'; id: number; version: number }
  | { outcome: Refusal };

const MAX_BATCH = 64;

/**
 * Commits changes on the primary. Changes that arrive in one turn of the event loop share one statement and one commit.
 * With `withSections`, a result carries the patch that brings the previous version of its page up to date.
 */
export function committer(primary: Database, withSections: boolean, onCommit = (): void => {}): Commit {
  const batch = new DataLoader<Request, Result | Promise<Result>>(commitBatch, {
    cache: false,
    maxBatchSize: MAX_BATCH,
    batchScheduleFn: (dispatch) => setImmediate(dispatch),
  });

  async function commitBatch(requests: readonly Request[]): Promise<Promise<Result>[]> {
    // A commit raises a version once, so it takes one change for each product. Id order avoids deadlocks.
    const together = [...new Map(requests.toReversed().map((request) => [request.id, request])).values()];
    together.sort((a, b) => Number(a.id) - Number(b.id));
    const results = commit(together);

    return requests.map(async (request) => {
      if (!together.includes(request)) return batch.load(request);
      try {
        return (await results)[together.indexOf(request)] as Result;
      } catch (error) {
        if (together.length > 1 && wasRolledBack(error)) return commitAlone(request);
        throw error;
      }
    });
  }

  async function commitAlone(request: Request): Promise<Result> {
    return (await commit([request]))[0] as Result;
  }

  async function commit(requests: Request[]): Promise<Result[]> {
    const rows = await primary.pipeline([
      { name: 'write', text: 'SELECT write_products($1) AS written', values: [JSON.stringify(requests)] },
      { name: 'lsn', text: 'SELECT pg_current_wal_lsn() AS lsn' },
    ]);
    onCommit();
    const [{ written }, { lsn }] = rows.flat() as [
      { written: { results: Reply[]; changes: Changes } },
      { lsn: string },
    ];
    const { results, changes } = written;
    const ids = new Set(requests.map((request) => request.id));
    return requests.map((request, n) => {
      const pages = changes.pages.filter(([id]) => id === request.id || !ids.has(id));
      return toResult(request, results[n] as Reply, { epoch: changes.epoch, pages }, lsn);
    });
  }

  return async (change) => {
    const request = { ...change, sections: withSections ? sectionsChangedBy(change) : undefined };
    return reachesOtherPages(change) ? commitAlone(request) : batch.load(request);
  };
}

function toResult({ sections }: Request, reply: Reply, changes: Changes, lsn: string): Result {
  if (reply.outcome === 'replayed') {
    // The first attempt may have crashed before its barrier, so this one has to pass it.
    return { ...reply, lsn, changes: { epoch: changes.epoch, pages: [[reply.id, reply.version]] } };
  }
  if (reply.outcome !== 'done') return { outcome: reply.outcome, changes };
  const [id, version] = changes.pages.find(([id]) => id === reply.id) as PageVersion;
  const patch = sections && reply.sections ? swapSections(id, sections, reply.sections) : undefined;
  return { outcome: 'done', id, version, lsn, changes, patch };
}
