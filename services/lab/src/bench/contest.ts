import { readFileSync } from 'node:fs';
import { ApiClient } from '../api-client.ts';
import { Failure } from '../failure.ts';
import type { BareRun } from '../run/run.ts';
import type { Arena, Instance } from './arena.ts';
import { probe } from './probe.ts';
import type { Figures, Samples, Settings } from './results.ts';
import { Roster } from './roster.ts';
import { BUYERS, type Mix, requestsOf, WORKLOADS, type Workload } from './workloads.ts';
import type { Wrk, WrkResult } from './wrk.ts';

/** Enough that no contender gets round to the start again. */
const REQUESTS_PER_SECOND = 60_000;

/** Runs each workload's contenders in interleaved rounds, and adds their figures to `samples` as they come. */
export async function contest(
  run: BareRun,
  arena: Arena,
  wrk: Wrk,
  samples: Samples,
  settings: Settings,
): Promise<void> {
  const { rounds, seconds, instances } = settings;
  const roster = new Roster(arena);

  async function measure({ children }: Instance, load: () => Promise<WrkResult>): Promise<Figures> {
    const cpuBefore = await arena.databaseCpuSeconds();
    const result = await load();
    return {
      rps: (result.requests - result.errors) / result.seconds,
      p99Ms: result.p99Ms,
      dbCpuMsPerRequest: (((await arena.databaseCpuSeconds()) - cpuBefore) * 1000) / result.requests,
      errors: result.errors,
      memoryMb: residentMb(children[0]?.pid),
    };
  }

  /** One instance takes the load, and the others have only to keep in step. */
  async function pages(mix: Mix, round: number, [first]: Instance[]): Promise<Figures> {
    const { url } = first as Instance;
    // Everyone starts with every page cached and compiled code.
    await wrk.once(
      url,
      Array.from({ length: mix.products }, (_, n) => mix.products - n),
    );
    await wrk.forSeconds([url], requestsOf(mix, 1000 + round, REQUESTS_PER_SECOND), round === 1 ? 2 : 1);
    const requests = requestsOf(mix, round, REQUESTS_PER_SECOND * seconds);
    return measure(first as Instance, () => wrk.forSeconds([url], requests, seconds));
  }

  /** The buyers are spread over the instances, so that the lock has to pass between them. */
  async function purchases(all: Instance[]): Promise<Figures> {
    const urls = all.map(({ url }) => url);
    await new ApiClient(urls[0] as string).edit(1, { stock: 2_000_000_000 });
    await wrk.forSeconds(urls, [0], 2, BUYERS);
    return measure(all[0] as Instance, () => wrk.forSeconds(urls, [0], seconds, BUYERS));
  }

  async function oneRound(workload: Workload, name: string, round: number): Promise<Figures> {
    if (workload.kind === 'calls') return { rps: await arena.timeCalls(name, workload.tier, seconds) };
    return roster.turn(name, instances, (all) =>
      workload.kind === 'pages' ? pages(workload, round, all) : purchases(all),
    );
  }

  async function record(workload: string, name: string, work: () => Promise<Figures>): Promise<void> {
    run.signal.throwIfAborted();
    const figures = await work().catch((error: Error) => {
      throw new Failure(`${name} could not be measured: ${error.message}`);
    });
    samples[workload]?.[name]?.push(figures);
  }

  const entries = Object.entries(samples).map(([title, results]) => ({
    title,
    workload: WORKLOADS[title] as Workload,
    names: Object.keys(results),
  }));
  for (const { title, workload, names } of entries) {
    for (let round = 1; round <= rounds; round++) {
      run.say(`${title}: round ${round} of ${rounds}.`);
      for (const name of round % 2 ? names : names.toReversed())
        await record(title, name, () => oneRound(workload, name, round));
    }
  }

  for (const { title, workload, names } of entries) {
    if (workload.kind !== 'pages' || workload.writeShare === 0) continue;
    run.say(`${title}: looking for stale reads, through two instances of each.`);
    const look = (all: Instance[]): Promise<Figures> =>
      probe(
        all.map(({ url }) => url),
        workload,
        run.signal,
      );
    for (const name of names) await record(title, name, () => roster.turn(name, Math.max(instances, 2), look));
  }
}

function residentMb(pid: number | null | undefined): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
