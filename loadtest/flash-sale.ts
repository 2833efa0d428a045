// 2,000 buyers for 100 units of a new product. A buyer who gets no clear answer tries again with the same
// Idempotency-Key, and every winner then repeats the request on purpose. RATE is how many buy at once.
import { check } from 'k6';
import execution from 'k6/execution';
import http, { type Response } from 'k6/http';
import { Counter } from 'k6/metrics';
import type { Options } from 'k6/options';
import { tell } from './lib/lab.ts';
import { numberFromEnv, PROBE, send, untilAnswered } from './lib/shop.ts';

export { handleSummary } from './lib/summary.ts';

const BUYERS = 2000;
const UNITS = 100;

const sold = new Counter('units_sold');
const turnedAway = new Counter('buyers_turned_away');

export const options: Options = {
  scenarios: {
    sale: {
      executor: 'shared-iterations',
      vus: Math.min(numberFromEnv('RATE', 200), BUYERS),
      iterations: BUYERS,
      maxDuration: '2m',
    },
  },
  thresholds: {
    units_sold: [`count==${UNITS}`],
    buyers_turned_away: [`count==${BUYERS - UNITS}`],
    checks: ['rate==1'],
  },
};

interface Sale {
  id: number;
  keyPrefix: string;
}

http.setResponseCallback(http.expectedStatuses(200, 201, 204, 409, 422));

export function setup(): Sale {
  const created = send('POST', '/products', 'setup', { name: 'Flash sale lantern', priceCents: 500, stock: UNITS });
  if (created.status !== 201) throw new Error(`Cannot create the product: ${created.body ?? created.error}`);
  return { id: created.json('id') as number, keyPrefix: crypto.randomUUID() };
}

export default function ({ id, keyPrefix }: Sale): void {
  const { iterationInTest: buyer, startTime } = execution.scenario;
  if (buyer > 0 && buyer % 250 === 0) {
    const secondsLeft = ((Date.now() - startTime) / 1000) * (BUYERS / buyer - 1);
    tell('progress', Math.ceil(secondsLeft), `${Math.round((100 * buyer) / BUYERS)}% of the buyers have come.`);
  }
  const key = `${keyPrefix}-${buyer}`;
  const buy = (quantity: number): Response =>
    untilAnswered(() =>
      send('POST', `/products/${id}/purchases`, 'purchase', { quantity }, { 'Idempotency-Key': key }),
    );

  const first = buy(1);
  sold.add(Number(first.status === 201));
  turnedAway.add(Number(first.status === 409));
  if (first.status !== 201) return;
  check(buy(1), { 'a repeat gets the same answer': (again) => again.body === first.body });
  check(buy(2), { 'the same key with another body is refused': (other) => other.status === 422 });
}

export function teardown({ id }: Sale): void {
  check(
    untilAnswered(() => send('GET', `/products/${id}`, 'page', undefined, PROBE)),
    {
      'the page shows every unit sold once': (page) =>
        page.json('stock.sold') === UNITS && page.json('stock.available') === 0,
    },
  );
  send('DELETE', `/products/${id}`, 'setup');
}
