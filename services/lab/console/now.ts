// Turns the lab's state into the figures of this moment. Null is unknown, and never stands for 0 or off.
import type { Series } from '../src/server/prometheus.ts';
import type { LabState } from '../src/server/view-routes.ts';

/** A point older than this is from a server that has stopped reporting. */
const FRESH_SECONDS = 5;

type Source = 'memory' | 'redis' | 'primary' | 'replica';

/** How many of a group of servers answer. */
export interface Group {
  up: number;
  all: number;
}

export interface Now {
  load: number | null;
  replicaLoad: number | null;
  hitRate: number | null;
  predictedHitRate: number | null;
  lagSeconds: number | null;
  /** Requests a second: in all, by who answered them, and by kind. */
  rates: Record<'total' | Source | 'pages' | 'writes' | 'refused', number> | null;
  /** Page reads a second that each tier answered. */
  hits: Record<'memory' | 'redis', number>;
  instances: Group | null;
  /** The Redis nodes that are in use. */
  nodes: Group | null;
  primary: Group | null;
  replica: Group | null;
}

const sum = (values: (number | null)[]): number => values.reduce<number>((total, value) => total + (value ?? 0), 0);

export function nowOf({ readings, time, switches, redisNodes }: LabState): Now {
  function latest(series: Series | undefined, name: string): number | null {
    const [at = 0, value = null] = series?.[name]?.at(-1) ?? [];
    return time - at < FRESH_SECONDS ? value : null;
  }
  const all = (series: Series = {}, names = Object.keys(series)): (number | null)[] =>
    names.map((name) => latest(series, name));
  function group(series: Series | undefined, names?: string[]): Group | null {
    const ups = all(series, names);
    return ups.length === 0 || ups.includes(null) ? null : { up: sum(ups), all: ups.length };
  }

  const answered = (source: Source): number =>
    sum([latest(readings?.whoAnswered, source), latest(readings?.searches, source)]);
  const writes = latest(readings?.requests, 'write');
  const pages = sum(all(readings?.whoAnswered));
  // Where the ring cannot grow, as with Redis Cluster, every node is in use.
  const nodes = Object.keys(readings?.serversUp ?? {})
    .filter((server) => server.startsWith('node'))
    .filter((node) => redisNodes === 1 || Number(node.slice(4)) < (switches?.switches.cacheNodes ?? redisNodes));

  return {
    load: latest(readings?.load, 'primary'),
    replicaLoad: latest(readings?.load, 'replica'),
    hitRate: latest(readings?.hitRate, 'measured'),
    predictedHitRate: latest(readings?.predictedHitRate, 'predicted'),
    lagSeconds: latest(readings?.replicaLag, 'replica'),
    rates:
      writes === null
        ? null
        : {
            total: sum([pages, writes, ...all(readings?.searches)]),
            memory: answered('memory'),
            redis: answered('redis'),
            primary: answered('primary') + writes,
            replica: answered('replica'),
            pages,
            writes,
            refused: sum([latest(readings?.problems, '503')]),
          },
    hits: { memory: latest(readings?.whoAnswered, 'memory') ?? 0, redis: latest(readings?.whoAnswered, 'redis') ?? 0 },
    instances: group(readings?.instancesUp),
    nodes: group(readings?.serversUp, nodes),
    primary: group(readings?.serversUp, ['primary']),
    replica: group(readings?.serversUp, ['replica']),
  };
}
