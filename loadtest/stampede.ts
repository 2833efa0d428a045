// Waves of readers, each wave on one page that has just been edited. RATE is the size of a wave.
import { sleep } from 'k6';
import http from 'k6/http';
import { Trend } from 'k6/metrics';
import type { Options } from 'k6/options';
import { BASE_URL, CORRECT, editPrice, numberFromEnv, readPage } from './lib/shop.ts';

export { handleSummary } from './lib/summary.ts';

const readers = Math.min(numberFromEnv('RATE', 500), 2000);
const HOT_PRODUCT = 1;

const loadsPerWave = new Trend('loads_per_wave');

export const options: Options = {
  discardResponseBodies: true,
  batch: readers,
  batchPerHost: readers,
  scenarios: { stampede: { executor: 'constant-vus', vus: 1, duration: `${numberFromEnv('DURATION_SECONDS', 30)}s` } },
  thresholds: { ...CORRECT, loads_per_wave: ['max<=1'] },
};

export default function (): void {
  editPrice(HOT_PRODUCT);
  const read = { method: 'GET', url: `${BASE_URL}/products/${HOT_PRODUCT}`, params: { tags: { name: 'page' } } };
  const wave = http.batch(Array.from({ length: readers }, () => read));
  loadsPerWave.add(wave.filter(({ headers }) => /detail=(primary|replica)/.test(headers['Cache-Status'] ?? '')).length);
  readPage(HOT_PRODUCT);
  sleep(1);
}
