import type { Server, Topology } from '../topology.ts';
import { isAlive, isFrozen, readRecord } from './home.ts';

export interface ProcessState {
  name: string;
  pid: number | null;
  state: 'running' | 'frozen' | 'stopped';
}

export interface Status {
  lab: 'starting' | 'stopping' | ProcessState['state'];
  processes: ProcessState[];
  /** Missing until the stack has been ready. */
  topology?: Topology;
}

/** What is running from this home now, by the system's account. Undefined if nothing is. */
export function statusOf(home: string): Status | undefined {
  const record = readRecord(home);
  if (!record) return undefined;
  const { supervisor, children, launches = [], ready, stopping } = record;
  if (![supervisor, ...children].some(isAlive)) return undefined;

  const processes = launches.map(({ name }): ProcessState => {
    const pid = children.find((child) => child.name === name && isAlive(child))?.pid ?? null;
    return { name, pid, state: pid === null ? 'stopped' : isFrozen(pid) ? 'frozen' : 'running' };
  });
  const now = (kind: string, servers: Server[]): Server[] =>
    servers.map((server, n) => ({
      url: server.url,
      pid: (processes.find(({ name }) => name === `${kind}-${n + 1}`) ?? server).pid,
    }));
  const phase = stopping ? 'stopping' : ready ? 'running' : 'starting';
  return {
    lab: !isAlive(supervisor) ? 'stopped' : isFrozen(supervisor.pid) ? 'frozen' : phase,
    processes,
    topology: ready && {
      ...ready.topology,
      api: now('api', ready.topology.api),
      redis: now('redis', ready.topology.redis),
    },
  };
}

/** For a command that needs the lab and has found none. */
export function whyNoLab(home: string): string {
  const lab = statusOf(home)?.lab;
  if (lab === undefined)
    return 'Shelflife is not running. Start it with "npm start" or "shelflife up". With compose, use "docker compose exec lab shelflife …".';
  if (lab === 'stopped')
    return 'The lab has stopped, and its servers are still running. "shelflife up" starts everything again, and "shelflife down" stops it.';
  if (lab === 'frozen') return 'The lab is suspended, as by Ctrl-Z. "fg" in its terminal resumes it.';
  return `Shelflife is ${lab}. Try again in a moment.`;
}
