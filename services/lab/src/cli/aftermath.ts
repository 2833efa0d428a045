// Run by the watcher when the supervisor of the home in the first argument has been killed.
import { setTimeout as sleep } from 'node:timers/promises';
import { healAll } from '../faults/heal.ts';
import { down } from '../launcher/down.ts';
import { readRecord } from '../launcher/home.ts';
import { revive } from '../launcher/watcher.ts';

/** Long enough for a server that had just been told to stop to have gone. */
const SETTLE_MS = 2000;

process.on('SIGINT', () => process.exit());
const home = process.argv[2] as string;
const ownRecord = (): ReturnType<typeof readRecord> =>
  [readRecord(home)].find((record) => record?.watcher?.pid === process.pid);

const record = ownRecord();
if (record?.ready && !record.stopping) {
  revive(home, record);
  await Promise.all([healAll(record.ready.topology), sleep(SETTLE_MS).then(() => ownRecord() && revive(home, record))]);
} else if (record) {
  await down(home); // Half a stack serves nobody.
}
