// What hit rate to expect. The k6 scripts and the lab both use this file, so it imports nothing.

/** The worked example's traffic. */
export const MIX = { pages: 0.9, searches: 0.05, edits: 0.05 };

/** What the worked example says will happen. */
export const CLAIM = {
  hitRate: 0.92,
  loadBefore: 0.9,
  loadAfter: 0.25,
  readShare: 0.95,
  queriesPerPage: 8,
  ttlSeconds: 300,
};

export interface Workload {
  readsPerSecond: number;
  writesPerSecond: number;
  products: number;
  /** The Zipf exponent: 0 is uniform, and 1 asks for the nth product 1/n as often as the first. */
  skew: number;
  ttlSeconds: number;
  /** In pages, for an LRU cache. No limit if left out. */
  capacity?: number;
  /** Whether a write updates the cached copy instead of deleting it. */
  refresh?: boolean;
}

export function mixAt(rate: number, products: number, ttlSeconds: number): Workload {
  return { readsPerSecond: rate * MIX.pages, writesPerSecond: rate * MIX.edits, products, skew: 1, ttlSeconds };
}

/**
 * A page read r and written w times a second has a copy that lives L = (1 - e^(-w TTL)) / w,
 * and is hit rL / (1 + rL) of the time. A full LRU also drops a page that goes unread for some time T,
 * which is whatever time makes the expected number of copies equal the capacity (Che's approximation).
 */
export function predictHitRate(workload: Workload): number {
  const groups = popularity(workload.products, workload.skew);

  function hitChance(share: number, idleLimit: number): number {
    const reads = workload.readsPerSecond * share;
    const writes = workload.refresh ? 0 : workload.writesPerSecond * share;
    const survivesToNextRead = (reads / (reads + writes)) * -Math.expm1(-(reads + writes) * idleLimit);
    const lossRate = (reads * (1 - survivesToNextRead)) / survivesToNextRead;
    const life = lossRate > 0 ? -Math.expm1(-lossRate * workload.ttlSeconds) / lossRate : workload.ttlSeconds;
    return (reads * life) / (1 + reads * life);
  }

  const copies = (idleLimit: number): number =>
    sum(groups.map(({ count, share }) => count * hitChance(share, idleLimit)));
  const { capacity = Infinity } = workload;
  const idleLimit =
    copies(Infinity) <= capacity ? Infinity : Math.exp(bisect(-40, 40, (x) => copies(Math.exp(x)) <= capacity));
  return sum(groups.map(({ count, share }) => count * share * hitChance(share, idleLimit)));
}

/** The number of active products for which the model gives the claimed hit rate, or the whole catalogue if it is smaller. */
export function activeProducts(rate: number, ttlSeconds: number, catalogSize: number): number {
  const reachesClaim = (count: number): boolean =>
    predictHitRate(mixAt(rate, Math.round(count), ttlSeconds)) >= CLAIM.hitRate;
  return Math.round(bisect(1, catalogSize, reachesClaim));
}

/** A rank from 1 to `count`, with chance proportional to 1/rank: drawn from a curve just like it, then thinned to fit. */
export function zipf(count: number, random: () => number = Math.random): number {
  for (;;) {
    const rank = Math.floor((count + 1) ** random());
    if (random() * rank * Math.log1p(1 / rank) <= Math.LN2) return rank;
  }
}

/** Products whose ranks are within 2% are taken together, so a catalogue of any size needs about a thousand terms at most. */
function popularity(products: number, skew: number): { count: number; share: number }[] {
  const groups = [];
  for (let first = 1; first <= products;) {
    const count = Math.min(Math.ceil(first / 50), products - first + 1);
    groups.push({ count, weight: (first + (count - 1) / 2) ** -skew });
    first += count;
  }
  const total = sum(groups.map(({ count, weight }) => count * weight));
  return groups.map(({ count, weight }) => ({ count, share: weight / total }));
}

/** The largest value in the range for which `holds` is true. */
function bisect(from: number, to: number, holds: (value: number) => boolean): number {
  let [low, high] = [from, to];
  for (let step = 0; step < 30; step++) {
    const middle = (low + high) / 2;
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
