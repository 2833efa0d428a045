// What the console shows.
import { LRUCache } from 'lru-cache';
import type { App } from '../../../api/src/http/server.ts';
import type { SwitchState } from '../../../api/src/http/switch-routes.ts';
import { within } from '../../../api/src/within.ts';
import type { ActiveFault, FaultBoard } from '../faults/board.ts';
import { QUERIES } from '../queries.ts';
import type { Report } from '../report.ts';
import type { Stack } from '../stack.ts';
import { queryRange, type Series } from './prometheus.ts';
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
  /** Null while Prometheus does not answer. */
  readings: Readings | null;
  run: { name: string; text: string; secondsLeft: number | null } | null;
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
  const readings = new LRUCache<string, Readings>({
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
      return Object.fromEntries(await Promise.all(entries));
    },
  });

  async function orNull<T>(answer: Promise<T | undefined>): Promise<T | null> {
    return (await within(answer, 2000).catch(() => null)) ?? null;
  }

  app.get('/api/state', async (): Promise<LabState> => {
    onWatched();
    const [switches, current] = await Promise.all([orNull(stack.switches()), orNull(readings.fetch('now'))]);
    const run = runner.current;
    return {
      time: Date.now() / 1000,
      chartSeconds: CHART_SECONDS,
      switches,
      readings: current,
      run: run
        ? {
            name: run.name,
            text: run.text,
            secondsLeft: run.endsAt ? Math.max((run.endsAt - Date.now()) / 1000, 0) : null,
          }
        : null,
      faults: faults.active,
      audit: totals,
      budgetCores: settings.DB_CPU_BUDGET,
      redisNodes: settings.REDIS_CLUSTER ? 1 : topology.redis.length,
      ports: { api: settings.API_PORT, grafana: grafanaPort ?? null },
    };
  });

  app.get(
    '/api/example',
    async (): Promise<{ report: Report | null }> => ({ report: (await stack.recall<Report>('example')) ?? null }),
  );
}
