// Gets missing programs from conda-forge, or says how to get them on this system.
import { existsSync, mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { Failure } from '../failure.ts';
import { until } from '../until.ts';

const LIMIT_MS = 30 * 60_000;

/** conda-forge builds these for x86-64 Linux only. Each comes with the way to get it on another Linux. */
const X64_LINUX_ONLY: Record<string, string> = {
  prometheus: 'sudo apt-get install prometheus   # or from https://prometheus.io/download/',
  k6: 'k6: put the program from https://github.com/grafana/k6/releases on PATH',
  wrk: 'sudo apt-get install wrk',
};

/** `postgresMajor` is the version that existing data needs. */
export async function install(
  tools: string[],
  prefix: string,
  say: (line: string) => void,
  postgresMajor?: number,
): Promise<void> {
  const managers = await Promise.all(['micromamba', 'mamba', 'conda'].map((name) => which(name, { nothrow: true })));
  const manager = managers.find(Boolean);
  const byHand = process.platform === 'linux' && process.arch === 'x64' ? [] : tools.filter((t) => t in X64_LINUX_ONLY);
  const missing = (lines: string[], how = 'install them'): Failure =>
    new Failure(`Missing: ${tools.join(', ')}. Use "docker compose up", or ${how}:\n  ${lines.join('\n  ')}`);

  if (process.platform === 'darwin' && (byHand.length > 0 || !manager)) {
    const formulae: Record<string, string> = { postgres: `postgresql@${postgresMajor ?? 18}`, 'redis-server': 'redis' };
    throw missing([`brew install ${tools.map((tool) => formulae[tool] ?? tool).join(' ')}`]);
  }

  const postgres = postgresMajor ? `postgresql=${postgresMajor}` : 'postgresql';
  const packages = tools
    .filter((tool) => !byHand.includes(tool))
    .map((tool) => (tool === 'postgres' ? postgres : tool));
  const verb = (): string => (existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create');
  const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  const line = (): string => `micromamba ${verb()} ${options.join(' ')} --prefix '${prefix}' ${packages.join(' ')}`;
  const others = byHand.map((tool) => X64_LINUX_ONLY[tool] as string);
  if (!manager && packages.length > 0)
    throw missing([...others, line()], 'get micromamba (https://mamba.readthedocs.io) and install them');
  if (!manager || others.length > 0) throw missing(others, 'install those that conda-forge lacks for this machine');

  say(`Getting ${packages.join(', ')} from conda-forge into ${prefix}. This happens once.`);
  mkdirSync(dirname(prefix), { recursive: true });
  await using _turn = await turnToInstall();
  const { failed, all } = await execa(manager, [verb(), ...options, '--prefix', prefix, ...packages], {
    all: true,
    reject: false,
    timeout: LIMIT_MS,
  });
  if (failed) throw new Failure(`${all}\nThat failed. To try it by hand:\n  ${line()}`);
}

/** One process at a time: a second `create` would empty the folder that the first has just filled. */
async function turnToInstall(): Promise<AsyncDisposable> {
  // Importing it hooks the process's signals, which no other command should pay for.
  const { lock } = await import('proper-lockfile');
  const name = join(tmpdir(), `shelflife-install-${process.getuid?.()}`);
  const unlessHeld = ({ code, message }: NodeJS.ErrnoException): undefined => {
    if (code !== 'ELOCKED') throw new Failure(message);
  };
  const release = await until('another install', () => lock(name, { realpath: false }).catch(unlessHeld), LIMIT_MS);
  return { [Symbol.asyncDispose]: release };
}
