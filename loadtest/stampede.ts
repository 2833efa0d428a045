// Waves of readers, each wave on one page that has just been edited. RATE is the size of a wave.
import { sleep } from 'k6';
import http from 'k6/http';
import { Trend } from 'k6/metrics';
import type { Options } from 'k6/options';
import { openShop } from './lib/open-shop.ts';
import {
  BASE_URL,
  CORRECT,
  cacheStatusOf,
  countPage,
  editPrice,
  numberFromEnv,
  PAGE_PARAMS,
  type Shop,
} from './lib/shop.ts';

export { handleSummary } from './lib/summary.ts';

const readers = Math.min(numberFromEnv('RATE', 500), 2000);

const loadsPerWave = new Trend('loads_per_wave');

export const options: Options = {
  discardResponseBodies: true,
  batch: readers,
  batchPerHost: readers,
  scenarios: { stampede: { executor: 'constant-vus', vus: 1, duration: `${numberFromEnv('DURATION_SECONDS', 30)}s` } },
  // Every wave must follow an edit, or it has nothing to load.
  thresholds: { ...CORRECT, loads_per_wave: ['max<=1'], 'http_req_failed{name:edit}': ['rate==0'] },
};

export const setup = (): Shop => openShop(readers);

export default function ({ hottest }: Shop): void {
  editPrice(hottest);
  sleep(0.002); // The clock counts whole milliseconds, and the wave must begin after the write.
  const read = { method: 'GET', url: `${BASE_URL}/products/${hottest}`, params: PAGE_PARAMS };
  const began = Date.now();
  const wave = http.batch(Array.from({ length: readers }, () => read));
  for (const page of wave) countPage(hottest, page, began);
  loadsPerWave.add(wave.filter((page) => /detail=(primary|replica)/.test(cacheStatusOf(page) ?? '')).length);
  sleep(1);
}
