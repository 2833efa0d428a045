import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Topology } from '../topology.ts';
import type { Launch } from './child.ts';

export const isRoot = process.getuid?.() === 0;

/** Where all state lives. Root's default is outside its home, which Postgres's user may not enter. */
export function homeOf(env: NodeJS.ProcessEnv): string {
  const given = env.SHELFLIFE_HOME?.trim().replace(/^~(?=\/|$)/, homedir());
  return resolve(given || (isRoot ? '/var/lib/shelflife' : join(homedir(), '.shelflife')));
}

/** A process id with its start time, so that a later process with the same id is never taken for it. */
export interface ProcessMark {
  pid: number;
  startedAt: string | undefined;
}

/** The record of a stack that is running, or was when it was killed. Only its owner can read it. */
export interface RunRecord {
  supervisor: ProcessMark;
  /** Waits for the supervisor to die, and then ends the faults that it left. */
  watcher?: ProcessMark;
  /** The servers that have a process. */
  children: (ProcessMark & { name?: string })[];
  /** Every server, running or not. */
  launches?: Launch[];
  stopping?: boolean;
  /** Present once the stack is ready. */
  ready?: { topology: Topology; k6: string; adminToken: string | undefined };
}

export const recordPath = (home: string): string => join(home, 'run.json');

export function readRecord(home: string): RunRecord | undefined {
  return existsSync(recordPath(home)) ? JSON.parse(readFileSync(recordPath(home), 'utf8')) : undefined;
}

export function writeRecord(home: string, record: RunRecord): void {
  writeFileSync(`${recordPath(home)}.new`, JSON.stringify(record), { mode: 0o600 });
  renameSync(`${recordPath(home)}.new`, recordPath(home));
}

export const markOf = (pid: number): ProcessMark => ({ pid, startedAt: startTimeOf(pid) });

export const isAlive = ({ pid, startedAt }: ProcessMark): boolean =>
  startedAt !== undefined && startTimeOf(pid) === startedAt;

export const isFrozen = (pid: number): boolean => describe(pid, 'state')?.startsWith('T') === true;

/** Undefined if the process has ended. */
const startTimeOf = (pid: number): string | undefined => describe(pid, 'lstart');

function describe(pid: number, field: 'state' | 'lstart'): string | undefined {
  try {
    if (process.platform !== 'linux')
      return execFileSync('ps', ['-o', `${field}=`, '-p', String(pid)], { encoding: 'utf8' });
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return fields[0] === 'Z' ? undefined : fields[field === 'state' ? 0 : 19];
  } catch {
    return undefined;
  }
}
