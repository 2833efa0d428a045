// The requests that scenarios make. Each has a `name` tag, which keeps ids and search words out of the metrics' labels.
import { sleep } from 'k6';
import http, { type Response } from 'k6/http';
import { Rate } from 'k6/metrics';
import { FRESH, judgeRead, noteWrite } from './freshness.ts';
import { cannotJudge } from './lab.ts';
import { MIX, zipf } from './model.ts';
import { SEARCH_COUNT, searchOfRank } from './searches.ts';

export const BASE_URL = (__ENV.BASE_URL?.trim() || 'http://127.0.0.1:8480').replace(/\/+$/, '');

const cacheHits = new Rate('cache_hits');

/** Thresholds that every scenario should meet. */
export const CORRECT = { ...FRESH, http_req_failed: ['rate<0.001'] };

// A user may have deleted a product.
http.setResponseCallback(http.expectedStatuses(200, 201, 204, 404));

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

/** Tries again, about once a second, while there is no answer or a 5xx. */
export function untilAnswered(request: () => Response, attempts = 20): Response {
  for (let attempt = 1; ; attempt++) {
    const response = request();
    if ((response.status > 0 && response.status < 500) || attempt === attempts) return response;
    sleep(0.5 + Math.random());
  }
}

/** The header that keeps a read out of the API's hit rate. */
export const PROBE = { 'Shelflife-Probe': 'k6' };

export const PAGE_PARAMS = { tags: { name: 'page' }, timeout: '10s' };

export function readPage(id: number): Response {
  const began = Date.now();
  return countPage(id, http.get(`${BASE_URL}/products/${id}`, PAGE_PARAMS), began);
}

/** Adds an answer to the hit rate, and judges its freshness. A hit ran no query and waited for none. */
export function countPage(id: number, response: Response, beganAt: number): Response {
  const status = response.headers['Cache-Status'];
  if (status) cacheHits.add(status.includes('; hit'));
  if (response.status === 200) judgeRead(id, response, beganAt);
  return response;
}

/** For a script whose verdict depends on who answered. Undefined for an error, which another threshold counts. */
export function cacheStatusOf({ status, headers, url }: Response): string | undefined {
  const header = headers['Cache-Status'];
  return status === 200 && !header ? cannotJudge(`${url} has no Cache-Status header`) : header;
}

export function editPrice(id: number): Response {
  const response = send('PATCH', `/products/${id}`, 'edit', {
    priceCents: 999 + 100 * Math.floor(Math.random() * 240),
  });
  if (response.status === 200) noteWrite(id, response);
  return response;
}

export function search(): Response {
  const words = searchOfRank(zipf(SEARCH_COUNT));
  return http.get(`${BASE_URL}/search?q=${encodeURIComponent(words)}`, { tags: { name: 'search' }, timeout: '10s' });
}

export interface Shop {
  /** Products 1 to this number get all the traffic. */
  active: number;
  /** The most popular of them that has not been deleted. */
  hottest: number;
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
