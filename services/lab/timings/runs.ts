import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipf } from '../../../loadtest/lib/model.ts';
import { seededRandom } from '../src/random.ts';
import { count } from '../src/report.ts';
import { newRunId } from '../src/run/id.ts';
import type { SavedRun } from '../src/run/saved.ts';
import { KEPT_RUNS, RunStore } from '../src/server/run-store.ts';
import type { Stack } from '../src/stack.ts';
import { timeScreens } from './screens.ts';
import { once } from './stopwatch.ts';

type Command = (...args: string[]) => Promise<string>;

/** The commands and screens that read saved runs: with two, and with as many as are kept. */
export async function timeRuns({ primary, log, topology }: Stack, shelflife: Command, folder: string): Promise<void> {
  const save = async (): Promise<string> => JSON.parse(await shelflife('check', '--seconds', '3', '--json')).id;
  const [a, b] = [await save(), await save()];
  const store = new RunStore(primary, log);
  const run = (await store.get(a)) as SavedRun;

  for (const saved of [2, KEPT_RUNS]) {
    for (let n = 2; n < saved; n++) {
      const startedAt = new Date(Date.parse(run.startedAt) - n * 60_000);
      await store.save({ ...run, id: newRunId(startedAt), startedAt: startedAt.toISOString() });
    }
    await once(`shelflife runs, of ${saved}`, () => shelflife('runs'));
    await once(`shelflife report --html, of ${saved}`, () =>
      shelflife('report', '--html', join(folder, `${saved}.html`)),
    );
    await once(`shelflife compare, of ${saved}`, () => shelflife('compare', a, b));
    await timeScreens(topology.console, [
      { what: `runs, of ${saved}`, address: '#runs', shows: '.charts svg' },
      { what: `two runs, of ${saved}`, address: `#runs/${a}/${b}`, shows: '.sides' },
    ]);
  }
}

/** The command and the screen that read a log, on a small one and a large one. */
export async function timeLogs({ topology }: Stack, shelflife: Command, folder: string): Promise<void> {
  for (const lines of [1000, 1_000_000]) {
    const [file, random] = [join(folder, 'access.log'), seededRandom(lines)];
    const line = (_: unknown, n: number): string =>
      JSON.stringify({
        time: 1_800_000_000 + n / 100,
        method: random() < 0.05 ? 'PATCH' : 'GET',
        url: `/products/${zipf(100_000, random)}`,
        status: 200,
        size: 2000,
      });
    writeFileSync(file, Array.from({ length: lines }, line).join('\n'));
    const what = `${count(lines)} lines of JSON`;
    await once(`shelflife predict --log, ${what}`, () => shelflife('predict', '--log', file));
    await timeScreens(topology.console, [
      {
        what,
        address: '#traffic',
        shows: '.charts svg',
        act: (page) => page.getByLabel('Log file').setInputFiles(file),
      },
    ]);
  }
}
