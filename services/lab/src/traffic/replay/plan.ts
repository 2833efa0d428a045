// A log as requests to the shop: a number from 1 up for a read of that page, and its negative for an edit.
import type { Switches } from '../../../../api/src/switches/switches.ts';
import { Dependents } from '../dependents.ts';
import { SECOND } from '../log/times.ts';
import { NO_LIMIT } from '../options.ts';
import { SimulatedCache } from '../simulated-cache.ts';
import type { Trace } from '../trace.ts';

export const MAX_REQUESTS = 1_000_000;

export interface Plan {
  requests: number[];
  /** Whether it reaches the end of the log. */
  whole: boolean;
}

/**
 * Each key is a page. An edit in the shop drops one page, so a write becomes an edit of each page that it would drop.
 * One that would drop none still has to reach the database, and edits a page that nobody reads.
 */
export function planOf(trace: Trace, most: number): Plan {
  const dependents = new Dependents(trace.keys);
  const pages = new Map<number, number>();
  const pageOf = (event: number): number => pages.get(event) ?? pages.set(event, pages.size + 1).size;
  const requests: number[] = [];

  for (const block of trace.blocks()) {
    for (let at = 1; at < block.length; at += 2) {
      const event = block[at] as number;
      const before = requests.length;
      if (event >= 0) {
        dependents.loaded(event);
        requests.push(pageOf(event));
      } else {
        dependents.written(~event, (key) => requests.push(-pageOf(key)));
        if (requests.length === before) requests.push(-pageOf(event));
      }
      if (requests.length > most) return { requests: requests.slice(0, most), whole: false };
    }
  }
  return { requests, whole: true };
}

/** Pages beyond the catalogue share its products, starting again from the first. */
export const ontoCatalog = (requests: number[], size: number): number[] =>
  requests.map((page) => Math.sign(page) * (1 + ((Math.abs(page) - 1) % size)));

/** One virtual user sends all of a product's requests, so that none overtakes another and changes what is a hit. */
export function lanesOf(requests: number[], most: number): [place: number, id: number][][] {
  const lanes = Array.from({ length: most }, (): [number, number][] => []);
  for (const [place, id] of requests.entries()) lanes[Math.abs(id) % most]?.push([place, id]);
  return lanes.filter((lane) => lane.length > 0);
}

/** Gives the predicted hit rate of any stretch of the requests, or undefined for one that has no reads. */
export function forecast(
  requests: number[],
  rate: number,
  catalogSize: number,
  { cache, memory, refresh, ttlSeconds }: Pick<Switches, 'cache' | 'memory' | 'refresh' | 'ttlSeconds'>,
): (from: number, to: number) => number | undefined {
  const pathOf = Int32Array.from({ length: catalogSize + 1 }, (_, id) => id);
  const keys = { sizes: undefined, pathOf, parents: new Int32Array(pathOf.length).fill(-1) };
  const simulated = new SimulatedCache(keys, { ttlSeconds, size: NO_LIMIT, refresh: refresh === 'on' });
  const hits = requests.map((id, place) => {
    if (id < 0) simulated.write(-id);
    return id < 0 ? undefined : (cache === 'on' || memory === 'on') && simulated.read(id, (place * SECOND) / rate);
  });
  return (from, to) => {
    const reads = hits.slice(Math.max(from, 0), to).filter((hit) => hit !== undefined);
    return reads.length > 0 ? reads.filter(Boolean).length / reads.length : undefined;
  };
}
