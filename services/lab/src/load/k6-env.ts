import type { Topology } from '../topology.ts';

/** What every k6 script gets: where the API is, and where its metrics go. */
export function k6Env({ gateway, prometheus }: Topology, adminToken: string | undefined): Record<string, string> {
  return {
    BASE_URL: gateway,
    ADMIN_TOKEN: adminToken ?? '',
    K6_OUT: 'experimental-prometheus-rw',
    K6_PROMETHEUS_RW_SERVER_URL: `${prometheus}/api/v1/write`,
    K6_PROMETHEUS_RW_PUSH_INTERVAL: '1s',
    K6_PROMETHEUS_RW_STALE_MARKERS: 'true',
    K6_NO_USAGE_REPORT: 'true',
    K6_AUTO_EXTENSION_RESOLUTION: 'false',
  };
}
