// Raises the rate until requests are slow, fail or cannot be sent, and stops there.
// It passes if that point lies above RATE and no read was stale on the way.
import execution from 'k6/execution';
import { Gauge } from 'k6/metrics';
import type { Options } from 'k6/options';
import { arrivals, browse, CORRECT, numberFromEnv, openShop, type Shop } from './lib/shop.ts';

export { handleSummary } from './lib/summary.ts';

const rate = numberFromEnv('RATE', 500);
const seconds = numberFromEnv('DURATION_SECONDS', 180);
const topRate = 20 * rate;
const TOO_SLOW_MS = 250;

const breakingPoint = new Gauge('breaking_point_rps');

export const options: Options = {
  discardResponseBodies: true,
  scenarios: {
    stress: {
      executor: 'ramping-arrival-rate',
      startRate: 0,
      stages: [{ target: topRate, duration: `${seconds}s` }],
      ...arrivals(topRate / 5),
    },
  },
  thresholds: { stale_reads: CORRECT.stale_reads, breaking_point_rps: [`value>${rate}`] },
};

export const setup = (): Shop => openShop(rate);

let strikes = 0;

export default function (shop: Shop): void {
  const began = Date.now();
  const { status } = browse(shop);
  const { progress, iterationInTest } = execution.scenario;
  const due = (topRate * seconds * progress ** 2) / 2;
  breakingPoint.add(Math.round(topRate * progress));

  // One slow answer is a hiccup. Three in a row for one user, or 5% of the load unsent, is the limit.
  strikes = Date.now() - began > TOO_SLOW_MS || status === 0 || status >= 500 ? strikes + 1 : 0;
  if (strikes === 3 || iterationInTest < 0.95 * due - rate) execution.test.abort('reached the breaking point');
}
