// Raises the rate until requests are slow, fail or cannot be sent, and stops there, or else at 20 times RATE.
// It passes if more than RATE requests a second were served, and no read was stale on the way.
import execution from 'k6/execution';
import { Trend } from 'k6/metrics';
import type { Options } from 'k6/options';
import { FRESH } from './lib/freshness.ts';
import { tell } from './lib/lab.ts';
import { openShop } from './lib/open-shop.ts';
import { arrivals, browse, numberFromEnv, type Shop } from './lib/shop.ts';

export { handleSummary } from './lib/summary.ts';

const rate = numberFromEnv('RATE', 500);
const seconds = numberFromEnv('DURATION_SECONDS', 180);
const topRate = 20 * rate;
const TOO_SLOW_MS = 250;

/** What was really sent, over a second or more. The ramp's own rate runs ahead of that once the service falls behind. */
const served = new Trend('served_rps');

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
  thresholds: { ...FRESH, served_rps: [`max>${rate}`] },
};

export const setup = (): Shop => openShop(rate);

let strikes = 0;
/** Since this moment, all of this virtual user's answers have been good. */
let since: { sent: number; at: number } | undefined;

export default function (shop: Shop): void {
  const { progress, iterationInTest, startTime } = execution.scenario;
  const now = { sent: iterationInTest, at: Date.now() };
  since ??= { sent: 0, at: startTime };
  const { status } = browse(shop);
  const failed = status !== 200 && status !== 404;

  if (failed || Date.now() - now.at > TOO_SLOW_MS) {
    strikes++;
    since = now;
  } else {
    strikes = 0;
    if (now.at - since.at >= 1000) {
      served.add((1000 * (now.sent - since.sent)) / (now.at - since.at));
      since = now;
    }
  }

  // One slow answer is a hiccup. Three in a row for one user, or 5% of the load unsent, is the limit.
  const due = (topRate * seconds * progress ** 2) / 2;
  if (strikes === 3) end(failed ? 'requests failed' : `answers took over ${TOO_SLOW_MS} ms`);
  if (now.sent < 0.95 * due - rate) end('k6 could not send the load, for want of answers or of CPU on this machine');
}

function end(cause: string): void {
  tell('limit', cause);
  execution.test.abort(`reached the breaking point: ${cause}`);
}
