import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { destination, pino } from 'pino';
import { Failure } from '../failure.ts';
import { type Lab, startLab } from '../server/lab.ts';
import { readLabSettings } from '../settings.ts';
import { Stack } from '../stack.ts';
import type { Topology } from '../topology.ts';
import { down } from './down.ts';
import { homeOf, isAlive, markOf, type RunRecord, readRecord, recordPath, writeRecord } from './home.ts';
import { startLocalStack } from './local-stack.ts';
import { requirePublicPorts } from './ports.ts';
import { Site } from './site.ts';

export interface Running {
  topology: Topology;
  demo: boolean;
  stop(): Promise<void>;
}

/** Starts the stack with this process as its supervisor and its lab. A failure or an abort leaves nothing running. */
export async function up(env: NodeJS.ProcessEnv, say: (line: string) => void, signal: AbortSignal): Promise<Running> {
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
  const supervisor = markOf(process.pid);
  let ready = (): RunRecord['ready'] => undefined;
  site.onChange = () => {
    const children = site.children.flatMap(({ pid }) => (pid ? [markOf(pid)] : []));
    writeRecord(home, { supervisor, children, ready: ready() });
  };
  site.onChange();

  let lab: Lab | undefined;
  async function stop(): Promise<void> {
    await lab?.close().catch((error) => say(`The lab did not close cleanly: ${error.message}`));
    await site.stop();
    rmSync(recordPath(home), { force: true });
  }

  const interrupt = (): void => void site.stop();
  signal.addEventListener('abort', interrupt);
  try {
    await requirePublicPorts(settings);
    const { topology, processes, k6 } = await startLocalStack(site, settings, env, say);
    const log = pino(
      { level: settings.LOG_LEVEL },
      destination({ dest: join(site.folder('logs'), 'lab.log'), append: false }),
    );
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
    return { topology: topology(), demo: settings.DEMO, stop };
  } catch (error) {
    await stop();
    throw signal.aborted ? new Failure('Stopped.') : error;
  } finally {
    signal.removeEventListener('abort', interrupt);
  }
}
