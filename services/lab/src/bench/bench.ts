import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiClient } from '../api-client.ts';
import { findStack, withLabTurn } from '../cli/lab-client.ts';
import { say } from '../cli/print.ts';
import { Failure } from '../failure.ts';
import { Site } from '../launcher/site.ts';
import { findTools } from '../launcher/tools.ts';
import type { Report } from '../report.ts';
import { until } from '../until.ts';
import { type Arena, CONTENDERS, type Instance, installPeers, openArena } from './arena.ts';
import { type Figure, report, type Samples, type Settings } from './results.ts';
import { requestsOf, staleShare, WORKLOADS, type WorkloadName } from './workloads.ts';
import { Wrk } from './wrk.ts';

export interface BenchOptions extends Settings {
  workloads?: string[];
  contenders?: string[];
}

/** Enough that no contender gets round to the start again. */
const REQUESTS_PER_SECOND = 60_000;
const PROBE_REQUESTS = 3000;

export async function benchCommand(options: BenchOptions): Promise<Report> {
  if (process.platform !== 'linux' || process.env.GATEWAY_URL)
    throw new Failure('The benchmark starts servers of its own, so it runs on Linux and outside compose.');
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => interrupted.abort(new Failure('Stopped.')));
  // A stack that is running has to be quiet meanwhile.
  if (!(await findStack())) return bench(options, interrupted.signal);
  return withLabTurn('bench', true, (stopped) => bench(options, AbortSignal.any([stopped, interrupted.signal])));
}

async function bench(options: BenchOptions, signal: AbortSignal): Promise<Report> {
  const workloads = chosen(Object.keys(WORKLOADS) as WorkloadName[], options.workloads);
  const contenders = chosen(CONTENDERS, options.contenders);
  const tools = await findTools(['postgres', 'redis-server', 'nginx', 'wrk'], say);
  say('Installing the peers, and starting a scratch stack.');
  await installPeers();
  const site = new Site(mkdtempSync(join(tmpdir(), 'shelflife-bench-')));
  chmodSync(site.home, 0o755); // For nginx's workers.
  let arena: Arena | undefined;
  try {
    arena = await openArena(site, tools);
    return report(
      await contest(arena, new Wrk(tools.wrk, site.home, signal), workloads, contenders, options, signal),
      options,
    );
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    await arena?.close();
    await site.stop();
    rmSync(site.home, { recursive: true });
  }
}

async function contest(
  arena: Arena,
  wrk: Wrk,
  workloads: WorkloadName[],
  contenders: string[],
  { rounds, seconds, instances }: BenchOptions,
  signal: AbortSignal,
): Promise<Samples> {
  const samples: Samples = Object.fromEntries(
    workloads.map((workload) => [workload, Object.fromEntries(contenders.map((name) => [name, {}]))]),
  );
  const running = new Map<string, Instance[]>(contenders.map((name) => [name, []]));

  function record(workload: string, name: string, figures: Partial<Record<Figure, number>>): void {
    const lists = samples[workload]?.[name] ?? {};
    for (const [figure, value] of Object.entries(figures) as [Figure, number][])
      lists[figure] = [...(lists[figure] ?? []), value];
  }

  /** Contenders are frozen between their turns, so that only one is using the machine. */
  async function turn(
    name: string,
    wanted: number,
    work: (first: Instance, all: Instance[]) => Promise<void>,
  ): Promise<void> {
    signal.throwIfAborted();
    const all = running.get(name) ?? [];
    for (const child of all.flatMap(({ children }) => children)) child.signal('SIGCONT');
    while (all.length < wanted) all.push(await arena.start(name, all.length + 1));
    for (const { url } of all)
      await until(name, () => new ApiClient(url).send('GET', '/readyz').then(({ status }) => status === 200));
    await work(all[0] as Instance, all).catch((error: Error) => {
      throw new Failure(`${name} could not be measured: ${error.message}`);
    });
    for (const child of all.flatMap(({ children }) => children)) child.signal('SIGSTOP');
  }

  for (const workload of workloads) {
    const everyProduct = Array.from(
      { length: WORKLOADS[workload].products },
      (_, n) => WORKLOADS[workload].products - n,
    );
    for (let round = 1; round <= rounds; round++) {
      say(`${workload}: round ${round} of ${rounds}.`);
      const warmUp = requestsOf(WORKLOADS[workload], 1000 + round, REQUESTS_PER_SECOND * 2);
      const requests = requestsOf(WORKLOADS[workload], round, REQUESTS_PER_SECOND * seconds);
      for (const name of round % 2 ? contenders : contenders.toReversed()) {
        await turn(name, instances, async ({ url, children }) => {
          // Everyone starts with every page cached and compiled code.
          await wrk.once(url, everyProduct);
          await wrk.forSeconds(url, warmUp, round === 1 ? 2 : 1);
          const cpuBefore = await arena.databaseCpuSeconds();
          const result = await wrk.forSeconds(url, requests, seconds);
          const dbCpuMsPerRequest = (((await arena.databaseCpuSeconds()) - cpuBefore) * 1000) / result.requests;
          const rps = (result.requests - result.errors) / result.seconds;
          record(workload, name, {
            rps,
            p99Ms: result.p99Ms,
            dbCpuMsPerRequest,
            errors: result.errors,
            memoryMb: residentMb(children[0]?.pid),
          });
        });
      }
    }
  }

  say('Counting stale reads, through two instances of each.');
  for (const name of contenders) {
    await turn(name, 2, async (_first, all) => {
      for (const workload of workloads.filter((each) => WORKLOADS[each].writeShare > 0)) {
        for (let round = 1; round <= rounds; round++) {
          const requests = requestsOf(WORKLOADS[workload], 2000 + round, PROBE_REQUESTS);
          record(workload, name, {
            staleShare: await staleShare(
              all.map(({ url }) => url),
              requests,
            ),
          });
        }
      }
    });
    // Their connections would otherwise fill the primary.
    for (const child of running.get(name)?.flatMap(({ children }) => children) ?? []) await child.stop();
  }
  return samples;
}

function chosen<Name extends string>(known: Name[], wanted: string[] = known): Name[] {
  const unknown = wanted.find((name) => !known.includes(name as Name));
  if (unknown) throw new Failure(`There is no "${unknown}". Choose from ${known.join(', ')}.`);
  return known.filter((name) => wanted.includes(name));
}

function residentMb(pid: number | null | undefined): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
