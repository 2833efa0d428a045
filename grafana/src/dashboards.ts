import { CLAIM } from '../../loadtest/lib/model.ts';
import { QUERIES as Q } from '../../services/lab/src/queries.ts';
import { board, figure, graph, lights, runPicker } from './panels.ts';

type Graph = ReturnType<typeof graph>;

const load = (): Graph =>
  graph(
    'Database load',
    'CPU time of the Postgres processes over DB_CPU_BUDGET, with lines at 25% and 90%.',
    'percentunit',
    [Q.load],
    { green: CLAIM.loadAfter, red: CLAIM.loadBefore },
  );
const hitRate = (): Graph =>
  graph(
    'Hit rate',
    'Page reads that ran no query and waited for none, with the model’s prediction and a line at 92%.',
    'percentunit',
    [Q.hitRate, Q.predictedHitRate],
    { green: CLAIM.hitRate },
  );
const whoAnswered = (): Graph =>
  graph('Who answered', 'Page reads by the layer that had the page.', 'reqps', [Q.whoAnswered]);
const replicaLag = (): Graph =>
  graph('Replica lag', 'How long a write has waited for the replica. A gap is a server that did not answer.', 's', [
    Q.replicaLag,
  ]);
const problems = (): Graph =>
  graph('Error answers', '503 is load being shed, and 500 is a bug.', 'reqps', [Q.problems]);

/** By file name. Grafana opens on `story`. */
export const DASHBOARDS = {
  story: board('story', 'The worked example', [
    lights('Firing alerts', 'The console and docs/alerts.md say what to do about each.', Q.alerts),
    figure(
      'Primary load',
      'The claim is 90% with no cache and at most 25% with one.',
      'percentunit',
      Q.primaryLoad,
      'green',
      { orange: CLAIM.loadAfter + 0.005, red: 0.8 },
    ),
    figure('Hit rate', 'The claim is 92%.', 'percentunit', Q.hitRate, 'red', { green: CLAIM.hitRate - 0.015 }),
    figure(
      'Stale reads',
      'Checked reads that showed less than an acknowledged write, since the lab started.',
      'short',
      Q.staleReads,
      'green',
      { red: 1 },
    ),
    figure('TTL', '30 s during the quick example, and otherwise 5 minutes.', 's', Q.ttl, 'text'),
    load(),
    hitRate(),
    whoAnswered(),
    graph('Latency', 'Time in the API’s handlers. Pages are sampled.', 's', [Q.latencyMedian, Q.latencyP99]),
    replicaLag(),
    problems(),
  ]),

  cache: board('cache', 'Cache tiers and ring', [
    hitRate(),
    whoAnswered(),
    graph('Memory tier', 'Bytes of pages held in each API process.', 'bytes', [Q.memoryTier]),
    graph('API memory', 'Resident size of each API process.', 'bytes', [Q.processMemory]),
    graph('Keys by node', 'The ring should spread pages evenly over the nodes in use.', 'short', [Q.redisKeys]),
    graph('Commands by node', 'The first node also carries the locks and the bus.', 'ops', [Q.redisCommands]),
    graph('Redis memory', 'Each node evicts its least recently used keys at 256 MB.', 'bytes', [Q.redisMemory]),
    graph('Nodes', 'How many nodes hold pages, and how many instances are connected to each.', 'short', [
      Q.cacheNodes,
      Q.redisConnected,
    ]),
  ]),

  database: board('database', 'Database and replication', [
    load(),
    graph('Transactions', 'Commits, reads included, as Postgres counts them.', 'ops', [Q.transactions]),
    replicaLag(),
    graph('Log not yet replayed', 'Bytes that the primary has written and the replica has not applied.', 'bytes', [
      Q.replicaLagBytes,
    ]),
    graph('Searches', 'By who answered. The primary does when the replica is down or too far behind.', 'reqps', [
      Q.searches,
    ]),
    graph('Log written', 'Write-ahead log that the primary produces.', 'Bps', [Q.wal]),
    graph('Pool', 'The API’s connections to the primary, and the requests that wait for one.', 'short', [Q.pool]),
    graph('Connections', 'Open connections, as each server counts them.', 'short', [Q.connections]),
  ]),

  writes: board('writes', 'Locks and writes', [
    graph('Writes and commits', 'Writes that arrive together share a commit.', 'ops', [Q.writes, Q.commits]),
    problems(),
    graph('Locks', 'With Redis away or after a timeout, a write goes on unlocked.', 'ops', [Q.locks]),
    graph('Lock wait', 'Time until it is a writer’s turn, at p99.', 's', [Q.lockWait]),
    graph('Barriers', 'Confirmed by every instance, or outwaited for one lease period.', 'ops', [Q.barriers]),
    graph('Barrier wait', 'Time from commit until the write may be acknowledged, at p99.', 's', [Q.barrierWait]),
    graph('Leases', '1 while an instance can tell which pages are current.', 'short', [Q.leases]),
    graph('Requests by instance', 'How the gateway shares out the traffic.', 'reqps', [Q.requestsByInstance]),
  ]),

  k6: board(
    'k6',
    'k6 runs',
    [
      graph('Requests', 'What k6 sends, by the name tag of each request.', 'reqps', [Q.k6Requests]),
      graph('Latency seen by k6', 'p99 since the run began, so it is slow to show a recovery.', 's', [Q.k6Latency]),
      graph('Failed requests', 'Answers that the script did not expect.', 'reqps', [Q.k6Failures]),
      graph('Dropped iterations', 'Requests that were due when no virtual user was free.', 'ops', [Q.k6Dropped]),
      graph('Virtual users', 'Those that are in the middle of an iteration.', 'short', [Q.k6Users]),
      graph('Hit rate seen by k6', 'From the Cache-Status headers, since the run began.', 'percentunit', [Q.k6Hits]),
    ],
    [runPicker()],
  ),
};
