// A supervisor that is killed cannot undo the fault that it was showing. A watcher outlives it and does.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { launch, signalGroup } from './child.ts';
import { isAlive, markOf, type RunRecord, writeRecord } from './home.ts';
import type { Site } from './site.ts';

/** Runs the Node program `script` once this process has gone. Until then it is only a shell that waits on a pipe. */
export function startWatcher(site: Site, script: string): ChildProcess {
  const log = openSync(join(site.folder('logs'), 'watcher.log'), 'w', 0o600);
  const watcher = spawn('/bin/sh', ['-c', 'read -r _; exec "$@"', 'watcher', process.execPath, script, site.home], {
    env: { PATH: process.env.PATH },
    cwd: '/',
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  return watcher;
}

/** Thaws every server, and starts those that are down. It never yields, so a new process is on record before a signal is handled. */
export function revive(home: string, record: RunRecord): void {
  record.children = record.children.filter(isAlive);
  for (const { pid } of record.children) signalGroup(pid, 'SIGCONT');
  for (const server of record.launches ?? []) {
    if (record.children.some(({ name }) => name === server.name)) continue;
    const child = launch(server).on('error', console.error);
    child.unref();
    if (child.pid) record.children.push({ name: server.name, ...markOf(child.pid) });
  }
  writeRecord(home, record);
}
