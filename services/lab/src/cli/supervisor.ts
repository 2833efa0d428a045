import { createWriteStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openLog } from '../../../api/src/log.ts';
import { Failure } from '../failure.ts';
import { down } from '../launcher/down.ts';
import { homeOf, isAlive, markOf, type RunRecord, readRecord, recordPath, writeRecord } from '../launcher/home.ts';
import { startLocalStack } from '../launcher/local-stack.ts';
import { requirePublicPorts } from '../launcher/ports.ts';
import { Site } from '../launcher/site.ts';
import { startWatcher } from '../launcher/watcher.ts';
import { inPackage } from '../paths.ts';
import { type Lab, startLab } from '../server/lab.ts';
import { readLabSettings, type Settings } from '../settings.ts';
import { Stack } from '../stack.ts';
import type { Topology } from '../topology.ts';

export interface Running {
  topology: Topology;
  settings: Settings;
  stop(): Promise<void>;
}

const SLOW_MS = 60_000;

/** Starts the stack with this process as its supervisor and its lab. A failure or an abort leaves nothing running. */
export async function up(env: NodeJS.ProcessEnv, say: (line: string) => void, signal: AbortSignal): Promise<Running> {
  if (process.platform === 'win32')
    throw new Failure('The stack does not run on Windows itself. Use "docker compose up", or run this in WSL.');
  const settings = readLabSettings(env);
  const home = homeOf(env);
  const earlier = readRecord(home);
  if (earlier && isAlive(earlier.supervisor)) {
    throw new Failure(
      `Shelflife is already running from ${home}. See "shelflife status", or stop it with "shelflife down".`,
    );
  }
  if (await down(home)) say('Stopped what the last run left behind.');

  const site = new Site(home);
  const watcher = startWatcher(site, inPackage('dist/services/lab/src/cli/aftermath.js'));
  const own = { supervisor: markOf(process.pid), watcher: markOf(watcher.pid as number), stopping: false };
  let ready = (): RunRecord['ready'] => undefined;
  site.onChange = () => {
    const children = site.children.flatMap(({ pid, program }) => (pid ? [{ name: program.name, ...markOf(pid) }] : []));
    writeRecord(home, { ...own, children, launches: site.children.map(({ program }) => program), ready: ready() });
  };
  site.onChange();

  let lab: Lab | undefined;
  async function stop(): Promise<void> {
    own.stopping = true;
    site.onChange();
    await lab?.close().catch((error) => say(`The lab did not close cleanly: ${error.message}`));
    await site.stop();
    rmSync(recordPath(home), { force: true });
    watcher.kill('SIGKILL');
  }

  const interrupt = (): void => void site.stop();
  signal.addEventListener('abort', interrupt);
  const slow = setInterval(() => {
    const names = site.children.filter(({ starting }) => starting).map(({ program }) => program.name);
    if (names.length > 0) say(`Still waiting for ${names.join(', ')}. The logs are in ${site.folder('logs')}.`);
  }, SLOW_MS);
  try {
    await requirePublicPorts(settings);
    const { topology, processes, k6 } = await startLocalStack(site, settings, env, say);
    const log = openLog(settings.LOG_LEVEL, createWriteStream(join(site.folder('logs'), 'lab.log')));
    const stack = new Stack({ topology: topology(), settings, k6, processes, log });
    lab = await startLab(stack, { host: settings.BIND_ADDRESS, port: settings.CONSOLE_PORT });
    signal.throwIfAborted();
    const generated = await stack.catalogSize().catch(() => 0);
    if (env.CATALOG_SIZE && generated !== settings.CATALOG_SIZE) {
      say(
        `CATALOG_SIZE applies to a new database, and this one was made with ${generated}. "shelflife down --wipe" starts afresh.`,
      );
    }
    ready = () => ({ topology: topology(), k6, adminToken: settings.ADMIN_TOKEN });
    site.onChange();
    return { topology: topology(), settings, stop };
  } catch (error) {
    await stop();
    throw signal.aborted ? new Failure('Stopped.') : error;
  } finally {
    clearInterval(slow);
    signal.removeEventListener('abort', interrupt);
  }
}
