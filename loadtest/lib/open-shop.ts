// The setup that scenarios share: which products to use, and proof that their freshness can be judged.
import { sleep } from 'k6';
import type { Response } from 'k6/http';
import { judgeRead, statedVersion, taggedVersion } from './freshness.ts';
import { cannotJudge } from './lab.ts';
import { activeProducts } from './model.ts';
import { BASE_URL, editPrice, numberFromEnv, PROBE, type Shop, send, untilAnswered } from './shop.ts';

const TRIAL_EDITS = 3;
/** A moment's stall should not end a run before it has begun. */
const ATTEMPTS = 4;
const DELETED_AT_MOST = 50;

/** As many active products as should give the claimed hit rate at this rate and the TTL in force. */
export function openShop(rate: number): Shop {
  const active = numberFromEnv('ACTIVE', 0) || lastGenerated(activeProducts(rate, ttlSeconds(), catalogSize()));
  const hottest = firstPresent(active);
  // However short the run, a service that keeps a copy through an edit is caught.
  for (let trial = 0; trial < TRIAL_EDITS; trial++) {
    expectOk(untilAnswered(() => editPrice(hottest), ATTEMPTS));
    sleep(0.002); // The clock counts whole milliseconds, and the read must begin after the write.
    const began = Date.now();
    judgeRead(hottest, expectOk(look(hottest)), began);
  }
  return { active, hottest };
}

const catalogSize = (): number => numberFromEnv('CATALOG_SIZE', 50_000);

function ttlSeconds(): number {
  const response = send('GET', '/switches', 'setup');
  if (response.status !== 200) throw new Error(`No shop answers at ${BASE_URL}. Start the stack, or set BASE_URL.`);
  return response.json('switches.ttlSeconds') as number;
}

/** Loads edit prices, so they keep to the generated catalogue, which comes before every product that a user made. */
function lastGenerated(wanted: number): number {
  let [low, high] = [0, wanted];
  for (let id = high; low < high; id = Math.ceil((low + high) / 2)) {
    const page = look(id);
    const variants = page.status === 200 ? page.json('variants') : [];
    const isGenerated = !Array.isArray(variants) || page.json('variants.0.sku') === `SL-${id}-1`;
    if (isGenerated) low = id;
    else high = id - 1;
  }
  if (low > 0) return low;
  throw new Error(`${BASE_URL} has no generated products. To let k6 edit the prices of products 1 to N, set ACTIVE=N.`);
}

function firstPresent(active: number): number {
  const last = Math.min(active, DELETED_AT_MOST);
  for (let id = 1; id <= last; id++) if (look(id).status === 200) return id;
  return cannotJudge(`${BASE_URL} has none of products 1 to ${last}`);
}

/** A page, or a 404. */
function look(id: number): Response {
  const page = untilAnswered(() => send('GET', `/products/${id}`, 'setup', undefined, PROBE), ATTEMPTS);
  if (page.status === 404) return page;
  if (taggedVersion(expectOk(page)) !== statedVersion(page))
    cannotJudge(`the ETag of ${page.url}, ${page.headers.Etag}, does not hold its version, ${statedVersion(page)}`);
  return page;
}

function expectOk(response: Response): Response {
  const { status, error, request, url } = response;
  if (status === 200) return response;
  const hint = status === 401 ? '. Set ADMIN_TOKEN' : '';
  return cannotJudge(`${request.method} ${url} ${status ? `answered ${status}` : `failed: ${error}`}${hint}`);
}
