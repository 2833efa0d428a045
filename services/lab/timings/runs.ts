import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipf } from '../../../loadtest/lib/model.ts';
import { seededRandom } from '../src/random.ts';
import { count } from '../src/report.ts';
import { once } from './stopwatch.ts';

/** The commands that read saved runs and logs. */
export async function timeRuns(shelflife: (...args: string[]) => Promise<string>, folder: string): Promise<void> {
  const save = async (): Promise<string> => JSON.parse(await shelflife('check', '--seconds', '3', '--json')).id;
  const ids = [await save(), await save()];
  await once('shelflife runs', () => shelflife('runs'));
  await once('shelflife report --html', () => shelflife('report', '--html', join(folder, 'report.html')));
  await once('shelflife compare', () => shelflife('compare', ...ids));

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
    await once(`shelflife predict --log, ${count(lines)} lines of JSON`, () => shelflife('predict', '--log', file));
  }
}
