import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../until.ts';
import { signalGroup } from './child.ts';
import { isAlive, type ProcessMark, readRecord, recordPath } from './home.ts';

/** Everything that `up` puts in the home. Nothing else there is touched. */
const STATE = ['postgres', 'redis', 'nginx', 'prometheus', 'logs', 'passwords.json'];

/** Stops the stack of this home, or what a killed one left running. True if there was anything to stop. */
export async function down(home: string): Promise<boolean> {
  const record = readRecord(home);
  if (!record) return false;
  const wasRunning = [record.supervisor, ...record.children].some(isAlive);
  await end([record.supervisor], (pid, signal) => process.kill(pid, signal));
  // Before the servers, since it starts those that are down.
  if (record.watcher && record.watcher.pid !== process.pid) await end([record.watcher], signalGroup);
  await end((readRecord(home) ?? record).children, signalGroup);
  rmSync(recordPath(home), { force: true });
  return wasRunning;
}

export function wipe(home: string): void {
  for (const name of STATE) rmSync(join(home, name), { recursive: true, force: true });
}

async function end(marks: ProcessMark[], send: (pid: number, signal: NodeJS.Signals) => void): Promise<void> {
  const signal = (name: NodeJS.Signals): void => {
    for (const { pid } of marks.filter(isAlive)) send(pid, name);
  };
  const gone = (): Promise<boolean> => until('the stack to stop', () => !marks.some(isAlive), 45_000);
  signal('SIGCONT');
  signal('SIGINT');
  await gone().catch(() => {
    signal('SIGKILL');
    return gone();
  });
}
