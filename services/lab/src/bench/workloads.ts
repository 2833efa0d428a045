// Who runs, and on what.
import { zipf } from '../../../../loadtest/lib/model.ts';
import type { SwitchChange } from '../../../api/src/http/switch-routes.ts';
import { seededRandom } from '../random.ts';

export const CATALOG_SIZE = 50_000;
export const BUYERS = 32;

export const PEERS = ['ioredis', 'bentocache', 'cache-manager', 'async-cache-dedupe'];
export const TUNED_PEERS = PEERS.flatMap((peer) => [`${peer}-tuned`, `${peer}-through-tuned`]);
export const MEMORY_PEERS = PEERS.filter((peer) => peer !== 'ioredis');

/** The contenders that are the shop itself. */
export const OWN_SWITCHES: Record<string, SwitchChange> = {
  shelflife: { stage: 'tuned' },
  'shelflife-cached': { stage: 'cached' },
  'row-lock': { stage: 'tuned', lock: 'off' },
};

const SERVERS = ['shelflife', 'shelflife-cached', ...PEERS, ...TUNED_PEERS, 'limit-fastify', 'limit-nginx'];

export interface Mix {
  products: number;
  writeShare: number;
}

export type Workload = { about: string; contenders: string[] } & (
  | ({ kind: 'pages' } & Mix)
  | { kind: 'purchases' }
  | { kind: 'calls'; tier: 'memory' | 'redis' }
);

const pages = (about: string, mix: Mix, contenders = SERVERS): Workload => ({
  kind: 'pages',
  about,
  contenders,
  ...mix,
});

export const WORKLOADS: Record<string, Workload> = {
  hits: pages(
    'reads only, Zipf over 1,000 products',
    { products: 1000, writeShare: 0 },
    SERVERS.filter((name) => !name.includes('-through-')),
  ),
  mixed: pages('5% edits, Zipf over 1,000 products', { products: 1000, writeShare: 0.05 }),
  'mixed-wide': pages('5% edits, Zipf over 50,000 products', { products: CATALOG_SIZE, writeShare: 0.05 }),
  'hot-purchases': {
    kind: 'purchases',
    about: `${BUYERS} buyers of one product`,
    contenders: ['shelflife', 'row-lock'],
  },
  'library-memory': {
    kind: 'calls',
    tier: 'memory',
    about: 'awaited hits in memory, on plain data',
    contenders: ['shelflife', ...MEMORY_PEERS, 'limit-lru-cache'],
  },
  'library-redis': {
    kind: 'calls',
    tier: 'redis',
    about: 'awaited hits in Redis; shelflife-many is getMany of 100, counted by value',
    contenders: ['shelflife', 'shelflife-many', ...PEERS],
  },
};

/** Product ids by Zipf, negative for an edit. The same seed gives every contender the same requests. */
export function requestsOf({ products, writeShare }: Mix, seed: number, length: number): number[] {
  const random = seededRandom(seed);
  return Array.from({ length }, () => zipf(products, random) * (random() < writeShare ? -1 : 1));
}
