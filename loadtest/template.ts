// Copy this to loadtest/mine.ts and change it. Both commands set BASE_URL and send the metrics to Prometheus:
//   shelflife load loadtest/mine.ts
//   docker compose run --rm k6 run /loadtest/mine.ts
import { check } from 'k6';
import http from 'k6/http';
import type { Options } from 'k6/options';

export const options: Options = {
  scenarios: {
    mine: {
      executor: 'constant-arrival-rate',
      rate: Number(__ENV.RATE || 100),
      duration: `${__ENV.DURATION_SECONDS || 20}s`,
      preAllocatedVUs: 50,
    },
  },
  thresholds: { checks: ['rate>0.99'], http_req_duration: ['p(99)<250'] },
};

export default function (): void {
  const id = 1 + Math.floor(Math.random() * 100);
  // Without a `name` tag, every URL would be a series of its own in Prometheus.
  const response = http.get(`${__ENV.BASE_URL}/products/${id}`, { tags: { name: 'page' } });
  check(response, { 'the page is there': ({ status }) => status === 200 });
}
