// The guard switched off: cache-aside as the textbook has it, races included.
import type { Answer, Cache, Kind, Spent } from 'shelflife/cache';
import type { Pages } from '../catalog/pages.ts';
import { changeIn } from '../catalog/publish.ts';
import type { Publish } from '../catalog/write-path.ts';

/** Any copy will do. */
export async function textbookRead<V>(kind: Kind<number, V>, id: number, spent?: Spent): Promise<Answer<V>> {
  return (await kind.unverified(id)) ?? kind.read(id, spent);
}

export function textbookPages(pages: Pages): Pages {
  return { ...pages, peek: () => undefined, read: (id, spent) => textbookRead(pages, id, spent) };
}

/** A writer deletes its own page, and waits for nobody. */
export function textbookPublisher(cache: Cache, pages: Pages): Publish {
  return async (committed) => {
    const change = changeIn(committed);
    if (change) await pages.drop(change.id);
    return cache.status().epoch;
  };
}
