import type { Topology } from '../topology.ts';

/** The flags of every k6 run. `testid` is the label by which k6's own dashboards pick a run, as ours does. */
export const k6Flags = (runId: string): string[] => ['run', '--address=127.0.0.1:0', `--tag=testid=${runId}`];

/** Where every k6 script's metrics go. */
export function k6Env({ prometheus }: Topology): Record<string, string> {
  return {
    K6_OUT: 'experimental-prometheus-rw',
    K6_PROMETHEUS_RW_SERVER_URL: `${prometheus}/api/v1/write`,
    K6_PROMETHEUS_RW_PUSH_INTERVAL: '1s',
    K6_PROMETHEUS_RW_STALE_MARKERS: 'true',
    K6_NO_USAGE_REPORT: 'true',
    K6_AUTO_EXTENSION_RESOLUTION: 'false',
  };
}

/** What points a script at this stack's shop. The two go together, so that the token reaches no other service. */
export function shopEnv({ gateway }: Topology, adminToken: string | undefined): Record<string, string> {
  return { BASE_URL: gateway, ADMIN_TOKEN: adminToken ?? '' };
}

/** The user's BASE_URL, if it is set and names something other than this stack's gateway. */
export function otherTarget({ gateway }: Topology, { BASE_URL }: NodeJS.ProcessEnv): string | undefined {
  const target = BASE_URL?.trim().replace(/\/+$/, '');
  return target && target.toLowerCase().replace('//localhost:', '//127.0.0.1:') !== gateway ? target : undefined;
}
