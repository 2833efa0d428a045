// `npm run timings`: how long everything but the cache benchmark takes, on a scratch stack.
// Set CATALOG_SIZE or API_INSTANCES to see how the figures grow.
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { pino } from 'pino';
import { cpuSeconds } from '../src/example/meter.ts';
import { replicaCaughtUp } from '../src/faults/replica.ts';
import { freePort } from '../src/launcher/ports.ts';
import { inPackage } from '../src/paths.ts';
import { count, percent } from '../src/report.ts';
import { readLabSettings } from '../src/settings.ts';
import { Stack } from '../src/stack.ts';
import type { Topology } from '../src/topology.ts';
import { until } from '../src/until.ts';
import { timeLibrary } from './library.ts';
import { timeRequests } from './requests.ts';
import { timeLogs, timeRuns } from './runs.ts';
import { timeScreens } from './screens.ts';
import { inParallel, once, show } from './stopwatch.ts';

const IDLE_SECONDS = 10;
/** More than the memory tier holds. */
const PAGES_READ = 60_000;

using folder = mkdtempDisposableSync(join(tmpdir(), 'shelflife-timings-'));
const home = folder.path;
const ports = ['API_PORT', 'CONSOLE_PORT', 'PROMETHEUS_PORT'].map(async (name) => [name, String(await freePort())]);
const env = {
  ...process.env,
  ...Object.fromEntries(await Promise.all(ports)),
  SHELFLIFE_HOME: home,
  STAGE: 'tuned',
  DEMO: 'off',
};
const shelflife = async (...args: string[]): Promise<string> =>
  (await execa(inPackage('bin/shelflife.js'), args, { env })).stdout;
const status = async (): Promise<Topology> => JSON.parse(await shelflife('status', '--json'));

try {
  await once('first start', () => shelflife('up', '--detach'));
  await shelflife('down');
  await once('second start', () => shelflife('up', '--detach'));
  for (const command of ['--help', 'status', 'stage', 'set', 'stop', 'predict', 'lesson'])
    await once(`shelflife ${command}`, () => shelflife(command));

  const stack = new Stack({
    topology: await status(),
    settings: readLabSettings(env),
    k6: '',
    log: pino({ enabled: false }),
  });
  await replicaCaughtUp(stack);
  await sleep(3000);
  const before = Number(await cpuSeconds(stack.primary));
  await sleep(IDLE_SECONDS * 1000);
  show('idle primary, of one core', percent((Number(await cpuSeconds(stack.primary)) - before) / IDLE_SECONDS));

  await timeRequests(stack);
  await timeLibrary(stack);
  await timeRuns(stack, shelflife, home);
  await timeLogs(stack, shelflife, home);
  await timeScreens(stack.topology.console, [
    { what: 'live', address: '#live', shows: 'canvas' },
    { what: 'shop', address: '#shop/3', shows: '.price' },
    { what: 'lessons', address: '#lessons/lru', shows: 'form' },
    { what: 'example', address: '#example', shows: 'h2' },
  ]);

  const api = stack.instance(0);
  const pid = stack.topology.api[0]?.pid as number;
  const pages = Math.min(PAGES_READ, stack.settings.CATALOG_SIZE);
  await inParallel(16, pages, (n) => api.send('GET', `/products/${n + 1}`, undefined, { 'accept-encoding': 'gzip' }));
  show(
    `peak memory of an instance, after ${count(pages)} pages`,
    `${count(Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024)} MB`,
  );

  process.kill(pid, 'SIGKILL');
  await until(
    'a new instance',
    () => ![pid, null].includes(JSON.parse(readFileSync(join(home, 'run.json'), 'utf8')).ready.topology.api[0].pid),
  );
  await once('an instance, from its start until it is ready', () =>
    until('the instance', () => api.call('GET', '/readyz')),
  );
  await stack.close();
} finally {
  await shelflife('down');
}
