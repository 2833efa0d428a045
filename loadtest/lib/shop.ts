// The requests that scenarios make. Each has a `name` tag, which keeps ids and search words out of the metrics' labels.
import http, { type Response } from 'k6/http';
import { Counter, Rate } from 'k6/metrics';
import { activeProducts, MIX, zipf } from './model.ts';

export const BASE_URL = __ENV.BASE_URL || 'http://127.0.0.1:8480';

export const cacheHits = new Rate('cache_hits');
const staleReads = new Counter('stale_reads');

/** Thresholds that every scenario should meet. */
export const CORRECT = { stale_reads: ['count==0'], http_req_failed: ['rate<0.001'] };

// A user may have deleted a product.
http.setResponseCallback(http.expectedStatuses(200, 201, 204, 404));

const SEARCHES = [
  'merino sweater',
  'leather boots',
  'copper kettle',
  'headphones',
  'oak desk',
  'backpack',
  'winter tent',
];

/** The versions that this virtual user has had acknowledged. */
const written = new Map<number, number>();

export function numberFromEnv(name: string, otherwise: number): number {
  const value = Number(__ENV[name] || otherwise);
  if (!(value >= 0)) throw new Error(`${name} must be a number, in plain digits.`);
  return value;
}

export function send(
  method: string,
  path: string,
  name: string,
  body?: object,
  headers: Record<string, string> = {},
): Response {
  const authorization: Record<string, string> = __ENV.ADMIN_TOKEN
    ? { Authorization: `Bearer ${__ENV.ADMIN_TOKEN}` }
    : {};
  return http.request(method, `${BASE_URL}${path}`, body ? JSON.stringify(body) : null, {
    headers: { 'Content-Type': 'application/json', ...authorization, ...headers },
    tags: { name },
    timeout: '10s',
    responseType: 'text',
  });
}

export function readPage(id: number): Response {
  const began = Date.now();
  const response = http.get(`${BASE_URL}/products/${id}`, { tags: { name: 'page' }, timeout: '10s' });
  const status = response.headers['Cache-Status'];
  if (status) cacheHits.add(status.includes('; hit'));
  if (response.status === 200) {
    const version = Number(response.headers.Etag?.split(/[-"]/)[2]);
    staleReads.add(Number(version < (written.get(id) ?? 0)));
    witness('read', id, version, began);
  }
  return response;
}

export function editPrice(id: number): Response {
  const response = send('PATCH', `/products/${id}`, 'edit', {
    priceCents: 999 + 100 * Math.floor(Math.random() * 240),
  });
  if (response.status === 200) {
    const version = response.json('version') as number;
    written.set(id, version);
    witness('write', id, version, Date.now());
  }
  return response;
}

export function search(): Response {
  const words = SEARCHES[Math.floor(Math.random() * SEARCHES.length)] as string;
  return http.get(`${BASE_URL}/search?q=${encodeURIComponent(words)}`, { tags: { name: 'search' }, timeout: '10s' });
}

export interface Shop {
  /** Products 1 to this number get all the traffic. */
  active: number;
}

/** For `setup`: as many active products as should give the claimed hit rate at this rate and the TTL in force. */
export function openShop(rate: number): Shop {
  const response = send('GET', '/switches', 'setup');
  if (response.status !== 200) throw new Error(`Nothing answers at ${BASE_URL}. Start the stack, or set BASE_URL.`);
  const ttlSeconds = response.json('switches.ttlSeconds') as number;
  return {
    active: numberFromEnv('ACTIVE', 0) || activeProducts(rate, ttlSeconds, numberFromEnv('CATALOG_SIZE', 50_000)),
  };
}

/** One request of the worked example's mix. */
export function browse({ active }: Shop): Response {
  const draw = Math.random();
  if (draw < MIX.pages) return readPage(zipf(active));
  return draw < MIX.pages + MIX.searches ? search() : editPrice(zipf(active));
}

/** Enough virtual users to keep up the rate through a stall of half a second. */
export function arrivals(rate: number): { timeUnit: string; preAllocatedVUs: number } {
  return { timeUnit: '1s', preAllocatedVUs: Math.min(Math.ceil(rate / 2) + 20, 1500) };
}

/** Virtual users share nothing, so the lab reads these lines to compare every read with every user's writes. */
function witness(kind: 'read' | 'write', id: number, version: number, time: number): void {
  if (__ENV.WITNESS) console.log(`@${kind} ${id} ${version} ${time}`);
}
