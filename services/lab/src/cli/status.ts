import { Failure } from '../failure.ts';
import { homeOf } from '../launcher/home.ts';
import { type Status, statusOf, whyNoLab } from '../launcher/status.ts';
import { type Report, table } from '../report.ts';
import { findStack } from './lab-client.ts';

export async function status(): Promise<Report> {
  const home = homeOf(process.env);
  const { lab, processes, topology } = statusOf(home) ?? (await inCompose(home));
  const stateOf = new Map(processes.map(({ name, pid, state }) => [name, [state, String(pid ?? '')]]));
  stateOf.set('console', [lab, '']);
  const urls = Object.entries(topology ?? {}).flatMap(([name, where]): [string, string][] =>
    Array.isArray(where) ? where.map(({ url }, n) => [`${name}-${n + 1}`, url]) : [[name, where]],
  );
  const rows = [...new Map([...processes.map(({ name }) => [name, ''] as const), ...urls])].map(([name, url]) => [
    name,
    url,
    ...(stateOf.get(name) ?? ['', '']),
  ]);
  const unwell = processes.filter(({ state }) => state !== 'running').map(({ name, state }) => `${name} is ${state}.`);
  const error = [...(lab === 'running' ? [] : [whyNoLab(home)]), ...unwell].join(' ') || undefined;
  return {
    ok: !error,
    conclusion: error,
    data: { ...topology, lab, processes, error },
    blocks: [table(['service', 'url', 'state', 'pid'], rows)],
  };
}

/** There the lab is the container that this command runs in, and `docker compose ps` knows about the others. */
async function inCompose(home: string): Promise<Status> {
  const found = await findStack();
  if (!found) throw new Failure(whyNoLab(home));
  return { lab: 'running', processes: [], topology: found.topology };
}
