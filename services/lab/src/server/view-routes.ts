// What the console shows.
import { LRUCache } from 'lru-cache';
import { within } from '../../../../cache/within.ts';
import type { App } from '../../../api/src/http/server.ts';
import type { SwitchState } from '../../../api/src/http/switch-routes.ts';
import type { ActiveFault, FaultBoard } from '../faults/board.ts';
import { QUERIES } from '../queries.ts';
import type { CurrentRun, RunSummary } from '../run/saved.ts';
import type { Stack } from '../stack.ts';
import { type Alert, firingAlerts, queryRange, type Series } from './prometheus.ts';
import type { Runner } from './runner.ts';

const CHARTED = ['load', 'hitRate', 'predictedHitRate', 'stage'] as const;
const CURRENT = ['requests', 'whoAnswered', 'searches', 'problems', 'replicaLag', 'instancesUp', 'serversUp'] as const;
const CHART_SECONDS = 120;

export type Readings = Record<(typeof CHARTED)[number] | (typeof CURRENT)[number], Series>;

export interface Audit {
  reads: number;
  stale: number;
}

export interface LabState {
  /** Seconds since 1970, on the lab's clock. */
  time: number;
  chartSeconds: number;
  /** Null while the API does not answer. */
  switches: SwitchState | null;
  /** Null if it neither answered nor refused, since then either it or the API may be the one that hangs. */
  gatewayUp: boolean | null;
  /** This and the firing alerts are null while Prometheus does not answer. */
  readings: Readings | null;
  alerts: Alert[] | null;
  run: CurrentRun | null;
  /** The run that ended last. */
  latest: RunSummary | null;
  faults: ActiveFault[];
  audit: Audit;
  budgetCores: number;
  /** How many nodes the ring can grow to. */
  redisNodes: number;
  ports: { api: number; grafana: number | null };
}

export interface View {
  stack: Stack;
  runner: Runner;
  faults: FaultBoard;
  totals: Audit;
  grafanaPort: number | undefined;
  onWatched(): void;
}

export function viewRoutes(app: App, { stack, runner, faults, totals, grafanaPort, onWatched }: View): void {
  const { topology, settings } = stack;

  // A room full of consoles costs Prometheus no more than one.
  const prometheus = new LRUCache<string, Pick<LabState, 'readings' | 'alerts'>>({
    max: 1,
    ttl: 700,
    async fetchMethod() {
      const wanted = [
        ...CHARTED.map((name) => [name, CHART_SECONDS] as const),
        ...CURRENT.map((name) => [name, 0] as const),
      ];
      const entries = wanted.map(async ([name, seconds]) => [
        name,
        await queryRange(topology.prometheus, QUERIES[name], seconds),
      ]);
      const [readings, alerts] = await Promise.all([Promise.all(entries), firingAlerts(topology.prometheus)]);
      return { readings: Object.fromEntries(readings), alerts };
    },
  });

  const askGateway = (): Promise<Pick<LabState, 'switches' | 'gatewayUp'>> =>
    stack.gateway.send('GET', '/switches').then(
      (reply) => ({ switches: reply.status === 200 ? reply.json() : null, gatewayUp: true }),
      () => ({ switches: null, gatewayUp: false }),
    );
  const inTime = <T>(answer: Promise<T>): Promise<T | undefined> => within(answer, 2000).catch(() => undefined);

  app.get('/api/state', async (): Promise<LabState> => {
    onWatched();
    const [gateway, measured] = await Promise.all([inTime(askGateway()), inTime(prometheus.fetch('now'))]);
    const { current, latest } = runner.state();
    return {
      time: Date.now() / 1000,
      chartSeconds: CHART_SECONDS,
      ...(gateway ?? { switches: null, gatewayUp: null }),
      ...(measured ?? { readings: null, alerts: null }),
      run: current,
      latest,
      faults: faults.active,
      audit: totals,
      budgetCores: settings.DB_CPU_BUDGET,
      redisNodes: settings.REDIS_CLUSTER ? 1 : topology.redis.length,
      ports: { api: settings.API_PORT, grafana: grafanaPort ?? null },
    };
  });
}
