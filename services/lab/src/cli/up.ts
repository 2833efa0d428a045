import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Failure } from '../failure.ts';
import { welcome } from '../launcher/addresses.ts';
import { inPackage } from '../paths.ts';
import { type Report, text } from '../report.ts';
import { print, say } from './print.ts';
import type { Running } from './supervisor.ts';

export interface UpOptions {
  detach?: boolean;
  demo: boolean;
  json?: boolean;
}

/** What a detached supervisor tells the command that started it. */
type Message = { say: string } | { ready: Report } | { failed: string };

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export async function upCommand({ detach, demo, json }: UpOptions): Promise<void> {
  const env = demo ? process.env : { ...process.env, DEMO: 'off' };
  if (detach) return print(await startDetached(env), json);

  const detached = env.SHELFLIFE_DETACHED === 'yes';
  const tell = (message: Message): Promise<unknown> =>
    new Promise((resolve) => process.send?.(message, undefined, undefined, resolve));
  const interrupted = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => interrupted.abort());
  // A bug in the lab must not leave the servers running with no supervisor.
  process.on('uncaughtException', (error) => {
    console.error(error);
    process.exitCode = 1;
    interrupted.abort();
  });

  const { up } = await import('./supervisor.ts');
  const running = await up(env, detached ? (line) => tell({ say: line }) : say, interrupted.signal).catch(
    async (error: Error) => {
      if (detached) await tell({ failed: error.message });
      throw error;
    },
  );
  const report = readyReport(running, detached);
  if (detached) await tell({ ready: report });
  else print(report, json);

  if (!interrupted.signal.aborted) await once(interrupted.signal, 'abort');
  await running.stop();
  process.exit();
}

function startDetached(env: NodeJS.ProcessEnv): Promise<Report> {
  const supervisor = fork(inPackage('bin/shelflife.js'), ['up'], {
    env: { ...env, SHELFLIFE_DETACHED: 'yes' },
    detached: true,
    stdio: 'ignore',
  });
  for (const signal of STOP_SIGNALS) process.on(signal, () => supervisor.kill('SIGINT'));
  let failure = 'The stack stopped while starting.';
  return new Promise((resolve, reject) => {
    supervisor.on('close', () => reject(new Failure(failure)));
    supervisor.on('message', (message: Message) => {
      if ('say' in message) return say(message.say);
      if ('failed' in message) failure = message.failed;
      if (!('ready' in message)) return;
      supervisor.disconnect();
      supervisor.unref();
      resolve(message.ready);
    });
  });
}

function readyReport({ topology, settings }: Running, detached: boolean): Report {
  const stop = `${detached ? '"shelflife down"' : 'Ctrl-C'} stops everything and keeps the data.`;
  return { ok: true, data: topology, blocks: [text(welcome(settings)), text(stop)] };
}
