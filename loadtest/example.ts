// One stage of the worked example: warm up, then measure, at one arrival rate.
//   k6 run -e STAGE=cached -e RATE=1000 loadtest/example.ts
// `shelflife example` runs this once for each stage, and measures the database meanwhile.
import execution from 'k6/execution';
import { Counter, Rate, Trend } from 'k6/metrics';
import type { Options } from 'k6/options';
import { tell, UNDER_LAB } from './lib/lab.ts';
import { CLAIM } from './lib/model.ts';
import { openShop } from './lib/open-shop.ts';
import { arrivals, browse, CORRECT, cacheStatusOf, numberFromEnv, type Shop, send } from './lib/shop.ts';

export { handleSummary } from './lib/summary.ts';

const rate = numberFromEnv('RATE', 1000);
const warmSeconds = numberFromEnv('WARM_SECONDS', CLAIM.ttlSeconds);
const seconds = numberFromEnv('DURATION_SECONDS', CLAIM.ttlSeconds);

const measuredHits = new Rate('measured_hits');
const measuredReads = new Rate('measured_reads');
const measuredDuration = new Trend('measured_duration', true);
const measuredRequests = new Counter('measured_requests');

export const options: Options = {
  discardResponseBodies: true,
  summaryTrendStats: ['med', 'p(99)'],
  scenarios: {
    shop: { executor: 'constant-arrival-rate', rate, duration: `${warmSeconds + seconds}s`, ...arrivals(rate) },
    signal: { executor: 'shared-iterations', exec: 'announceWindow', startTime: `${warmSeconds}s` },
  },
  thresholds: {
    ...CORRECT,
    dropped_iterations: ['count==0'],
    measured_requests: ['count>0'],
    measured_hits: __ENV.STAGE === 'baseline' ? ['rate==0'] : [`rate>=${CLAIM.hitRate - 0.015}`],
  },
};

export function setup(): Shop {
  if (__ENV.STAGE && !UNDER_LAB) {
    const response = send('PATCH', '/switches', 'setup', { stage: __ENV.STAGE });
    if (response.status !== 200) throw new Error(`Cannot set the stage: ${response.body ?? response.error}`);
  }
  return openShop(rate);
}

export function announceWindow(): void {
  tell('measuring');
}

export default function (shop: Shop): void {
  const measuring = Date.now() - execution.scenario.startTime >= warmSeconds * 1000;
  const response = browse(shop);
  if (!measuring) return;
  const cacheStatus =
    response.request.method === 'GET' && response.url.includes('/products/') && cacheStatusOf(response);
  if (cacheStatus) measuredHits.add(cacheStatus.includes('; hit'));
  measuredReads.add(response.request.method === 'GET');
  measuredDuration.add(response.timings.duration);
  measuredRequests.add(1);
}
