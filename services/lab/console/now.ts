// Turns the lab's state into the figures and the sentence of this moment.
import { count, percent } from '../src/report.ts';
import type { Series } from '../src/server/prometheus.ts';
import type { LabState } from '../src/server/view-routes.ts';

/** A point older than this is from a server that has stopped reporting. */
const FRESH_SECONDS = 5;

export interface Now {
  load: number | null;
  replicaLoad: number | null;
  hitRate: number | null;
  predictedHitRate: number | null;
  lagSeconds: number | null;
  /** Requests a second: in all, and by who answered them. */
  rates: Record<'total' | 'memory' | 'redis' | 'primary' | 'replica' | 'refused', number>;
  instances: { up: number; all: number };
  isDown(server: string): boolean;
}

export function nowOf({ readings, time }: LabState): Now {
  function latest(series: Series | undefined, name: string): number | null {
    const [at = 0, value = null] = series?.[name]?.at(-1) ?? [];
    return time - at < FRESH_SECONDS ? value : null;
  }
  const all = (series: Series = {}): number[] => Object.keys(series).map((name) => latest(series, name) ?? 0);
  const sum = (...values: (number | null)[]): number =>
    values.reduce<number>((total, value) => total + (value ?? 0), 0);
  const answered = (source: string): number =>
    sum(latest(readings?.whoAnswered, source), latest(readings?.searches, source));
  const writes = latest(readings?.requests, 'write');
  const [memory, redis, primary, replica] = [
    answered('memory'),
    answered('redis'),
    sum(answered('primary'), writes),
    answered('replica'),
  ];
  const instances = all(readings?.instancesUp);

  return {
    load: latest(readings?.load, 'primary'),
    replicaLoad: latest(readings?.load, 'replica'),
    hitRate: latest(readings?.hitRate, 'measured'),
    predictedHitRate: latest(readings?.predictedHitRate, 'predicted'),
    lagSeconds: latest(readings?.replicaLag, 'replica'),
    rates: {
      total: sum(memory, redis, primary, replica, answered('shared')),
      memory,
      redis,
      primary,
      replica,
      refused: sum(latest(readings?.problems, '503')),
    },
    instances: { up: sum(...instances), all: instances.length },
    isDown: (server) => latest(readings?.serversUp, server) === 0,
  };
}

export function sentenceFor(state: LabState, now: Now): { text: string; alarm: boolean } {
  const alarm = (text: string): { text: string; alarm: boolean } => ({ text, alarm: true });
  const { switches, readings } = state;
  if (now.isDown('primary'))
    return alarm('The primary database is down. The API cannot tell what is current, so it answers 503.');
  if (!switches) return alarm('The API does not answer.');
  if (!readings) return alarm('Prometheus does not answer, so there are no figures. The controls still work.');
  if (switches.switches.guard === 'off')
    return alarm('The guard is off: this is textbook cache-aside, and readers can get old pages.');
  if (now.isDown('node0'))
    return alarm('Redis does not answer. The databases take the misses, writes take longer, and no read is stale.');
  if (now.isDown('replica')) return alarm('The replica is down, so the primary does its work.');
  if (now.instances.up < now.instances.all)
    return alarm('An API instance is down. The gateway sends everything to the rest.');
  if (now.rates.refused >= 1) return alarm(`Past capacity: ${count(now.rates.refused)} requests a second get a 503.`);
  if ((now.lagSeconds ?? 0) > 1)
    return alarm('The replica is behind. Whatever it has too old comes from the primary instead.');
  return { text: traffic(state, now), alarm: false };
}

function traffic({ switches, run }: LabState, { hitRate, load, rates }: Now): string {
  if (hitRate === null)
    return run ? 'Waiting for the first requests.' : 'No traffic. Replay the quick example, or start a scenario.';
  const database = load === null ? '' : `, and the database is at ${percent(load, 0)}`;
  if (switches?.switches.cache === 'off' && switches.switches.memory === 'off') {
    return `No cache: the primary answers ${count(rates.primary)} requests a second${database}.`;
  }
  return `${switches?.switches.memory === 'on' ? 'Memory and Redis answer' : 'Redis answers'} ${percent(hitRate, 0)} of page reads${database}.`;
}
