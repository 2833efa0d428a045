import { chmodSync, mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Failure } from '../failure.ts';
import { Site } from '../launcher/site.ts';
import { findTools } from '../launcher/tools.ts';
import type { Report } from '../report.ts';
import { type BareRun, unlessStopped } from '../run/run.ts';
import { type Arena, installPeers, openArena } from './arena.ts';
import { contest } from './contest.ts';
import { report, type Samples, type Settings } from './results.ts';
import { WORKLOADS } from './workloads.ts';
import { Wrk } from './wrk.ts';

export interface BenchOptions extends Settings {
  workloads?: string[];
  contenders?: string[];
}

export async function bench(run: BareRun, options: BenchOptions): Promise<Report> {
  if (process.platform !== 'linux' || process.env.GATEWAY_URL)
    throw new Failure('The benchmark starts servers of its own, so it runs on Linux and outside compose.');
  const samples = emptySamples(options);
  const tools = await findTools(['postgres', 'redis-server', 'nginx', 'wrk'], run.say);
  run.say('Installing the peers, and starting a scratch stack.');
  await installPeers();
  using folder = mkdtempDisposableSync(join(tmpdir(), 'shelflife-bench-'));
  const site = new Site(folder.path);
  chmodSync(site.home, 0o755); // For nginx's workers.
  let arena: Arena | undefined;
  try {
    arena = await openArena(site, tools, Object.values(samples).flatMap(Object.keys));
    await unlessStopped(run, contest(run, arena, new Wrk(tools.wrk, site.home, run.signal), samples, options));
    return report(samples, options);
  } finally {
    await arena?.close();
    await site.stop();
  }
}

/** A place for each chosen contender in each chosen workload that has it. */
function emptySamples(options: BenchOptions): Samples {
  const titles = chosen(Object.keys(WORKLOADS), options.workloads);
  const workloads = Object.entries(WORKLOADS).filter(([title]) => titles.includes(title));
  const names = chosen([...new Set(workloads.flatMap(([, { contenders }]) => contenders))], options.contenders);
  return Object.fromEntries(
    workloads.map(([title, { contenders }]) => [
      title,
      Object.fromEntries(contenders.filter((name) => names.includes(name)).map((name) => [name, []])),
    ]),
  );
}

function chosen(known: string[], wanted: string[] = known): string[] {
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown) throw new Failure(`There is no "${unknown}". Choose from ${known.join(', ')}.`);
  return wanted;
}
