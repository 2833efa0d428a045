import type { Cache } from 'shelflife/cache';
import type { Committed } from './commit.ts';
import { withLines } from './page.ts';
import type { Pages } from './pages.ts';
import type { Publish } from './write-path.ts';

/** What a commit did to its product, if it did anything. */
export function changeIn({ results }: Committed): { id: number; from: number; to: number } | undefined {
  const done = results.flatMap((result) => (result.outcome === 'done' ? [result] : []));
  const [first, last] = [done[0], done.at(-1)];
  return first && last && { id: first.id, from: first.version - 1, to: last.version };
}

/** Mending saves misses and space. Freshness does not depend on it: that is the job of `sync`. */
export function publisher(cache: Cache, pages: Pages): Publish {
  function mend(committed: Committed): Promise<void> | undefined {
    const { lines, xid } = committed;
    const change = changeIn(committed);
    if (!change) return undefined;
    const { id, from, to } = change;
    if (!lines || !xid) return pages.drop(id);
    return pages.refresh(id, xid, (page) => (page.version === from ? withLines(page, id, to, lines) : undefined));
  }

  return async (committed) => {
    const { results, xid } = committed;
    // The first attempt of a replayed purchase may have crashed before its barrier, so this one has to pass it.
    if (results.some(({ outcome }) => outcome === 'replayed')) await Promise.all([mend(committed), cache.sync()]);
    else if (xid && changeIn(committed)) await Promise.all([mend(committed), cache.sync(xid)]);
    return cache.status().epoch;
  };
}
