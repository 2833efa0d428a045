import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { within } from '../../../../cache/within.ts';
import { Failure } from '../failure.ts';
import { until } from '../until.ts';

/** How to start a server. It is plain data, so that another process can start it again. */
export interface Launch {
  name: string;
  command: [path: string, ...args: string[]];
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  uid?: number;
  gid?: number;
  /** A folder that the program gets open as descriptor 3. */
  openFolder?: string;
  logPath: string;
}

export interface Program extends Launch {
  isReady(): Promise<unknown>;
}

const RESTART_MS = 2000;
const STOP_MS = 15_000;
/** Generating a large catalogue is the slowest start. */
const READY_MS = 30 * 60_000;

/** One server of the stack. Like a container in compose, it is started again if it dies unasked. */
export class Child {
  readonly program: Program;
  readonly #onChange: () => void;
  #process: ChildProcess | undefined;
  #exited: Promise<boolean> = Promise.resolve(true);
  #keepAlive = false;
  #restart: NodeJS.Timeout | undefined;

  constructor(program: Program, onChange = (): void => {}) {
    this.program = program;
    this.#onChange = onChange;
    writeFileSync(program.logPath, '', { mode: 0o600 });
  }

  get pid(): number | null {
    return this.#process?.pid ?? null;
  }

  get starting(): boolean {
    return this.#process !== undefined && !this.#keepAlive;
  }

  /** Resolves when it answers. If it exits first, rejects with the end of its log. */
  async start(): Promise<void> {
    const { name, logPath, isReady } = this.program;
    if (!this.#process) this.#spawn();
    await until(
      name,
      () => {
        if (this.#process) return isReady();
        const tail = readFileSync(logPath, 'utf8').trimEnd().split('\n').slice(-12).join('\n');
        throw new Failure(`${name} stopped while starting. The end of ${logPath}:\n${tail}`);
      },
      READY_MS,
    );
    this.#keepAlive = true;
  }

  /** SIGINT is a clean, prompt stop for all of them; to Postgres it means a fast shutdown. */
  async stop(signal: NodeJS.Signals = 'SIGINT'): Promise<void> {
    this.#keepAlive = false;
    clearTimeout(this.#restart);
    this.signal(signal);
    this.signal('SIGCONT');
    if (await within(this.#exited, STOP_MS)) return;
    this.signal('SIGKILL');
    await this.#exited;
  }

  signal(signal: NodeJS.Signals): void {
    if (this.pid) signalGroup(this.pid, signal);
  }

  #spawn(): void {
    clearTimeout(this.#restart);
    const child = launch(this.program);
    this.#process = child;
    this.#exited = new Promise((resolve) => {
      child.on('error', (error) => writeFileSync(this.program.logPath, `${error.message}\n`, { flag: 'a' }));
      child.on('close', () => {
        if (child.pid) signalGroup(child.pid, 'SIGKILL'); // Such as the workers of an nginx that was killed.
        this.#process = undefined;
        if (this.#keepAlive) this.#restart = setTimeout(() => this.#spawn(), RESTART_MS);
        this.#onChange();
        resolve(true);
      });
    });
    this.#onChange();
  }
}

export function launch({
  command: [path, ...args],
  env,
  cwd = '/',
  uid,
  gid,
  openFolder,
  logPath,
}: Launch): ChildProcess {
  const log = openSync(logPath, 'a');
  const folders = openFolder ? [openSync(openFolder, 'r')] : [];
  // In a process group of its own, so that Ctrl-C reaches only the supervisor, which stops things in order.
  const child = spawn(path, args, { env, cwd, uid, gid, detached: true, stdio: ['ignore', log, log, ...folders] });
  for (const descriptor of [log, ...folders]) closeSync(descriptor);
  return child;
}

export function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-pid, signal);
  } catch {
    // It has already gone.
  }
}
