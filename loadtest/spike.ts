// Five times the rate, suddenly, for a third of the run.
import type { Options } from 'k6/options';
import { openShop } from './lib/open-shop.ts';
import { arrivals, CORRECT, numberFromEnv, type Shop } from './lib/shop.ts';

export { browse as default } from './lib/shop.ts';
export { handleSummary } from './lib/summary.ts';

const rate = numberFromEnv('RATE', 300);
const third = `${numberFromEnv('DURATION_SECONDS', 60) / 3}s`;

export const options: Options = {
  discardResponseBodies: true,
  scenarios: {
    spike: {
      executor: 'ramping-arrival-rate',
      startRate: rate,
      stages: [rate, 5 * rate, rate].flatMap((target) => [
        { target, duration: '0s' },
        { target, duration: third },
      ]),
      ...arrivals(5 * rate),
    },
  },
  thresholds: { ...CORRECT, dropped_iterations: ['count==0'], http_req_duration: ['p(99)<500'] },
};

export const setup = (): Shop => openShop(rate);
