import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { Failure } from '../failure.ts';
import { isRoot } from './home.ts';
import { install } from './install.ts';

interface Need {
  flag: string;
  /** Judges what the program prints for `flag`. */
  accepts(output: string): boolean;
  /** Programs that must sit beside it. */
  beside?: string[];
}

const versionIn = (output: string): number[] => /(\d+)\.(\d+)/.exec(output)?.slice(1).map(Number) ?? [];

const atLeast =
  (major: number, minor: number) =>
  (output: string): boolean => {
    const [foundMajor = 0, foundMinor = 0] = versionIn(output);
    return foundMajor > major || (foundMajor === major && foundMinor >= minor);
  };

const NEEDS = {
  postgres: {
    flag: '--version',
    accepts: atLeast(15, 0),
    beside: ['initdb', 'psql', 'pg_basebackup'],
  },
  'redis-server': { flag: '--version', accepts: atLeast(7, 0) },
  nginx: { flag: '-v', accepts: atLeast(1, 20) },
  // Some builds print no version number.
  prometheus: { flag: '--help', accepts: (help) => help.includes('enable-remote-write-receiver') },
  k6: { flag: 'version', accepts: atLeast(1, 0) },
  wrk: { flag: '--version', accepts: (usage) => usage.includes('--script') },
} satisfies Record<string, Need>;

export type Tool = keyof typeof NEEDS;

export const STACK_TOOLS = ['postgres', 'redis-server', 'nginx', 'prometheus', 'k6'] as const;

/** Postgres refuses to run as root. */
export async function postgresUser(): Promise<{ uid?: number; gid?: number }> {
  if (!isRoot) return {};
  const [uid, gid] = await Promise.all(
    ['-u', '-g'].map(async (flag) => Number((await execa('id', [flag, 'nobody'])).stdout)),
  );
  return { uid, gid };
}

/**
 * The path of each program. Missing ones come from conda-forge, into a folder that every stack of this user shares.
 * `postgresMajor` is the version that existing data needs.
 */
export async function findTools<T extends Tool>(
  tools: readonly T[],
  say: (line: string) => void,
  postgresMajor?: number,
): Promise<Record<T, string>> {
  const prefix =
    process.env.SHELFLIFE_TOOLS || (isRoot ? '/var/cache/shelflife/tools' : join(homedir(), '.cache/shelflife/tools'));
  const look = (): Promise<(string | undefined)[]> =>
    Promise.all(tools.map((tool) => find(tool, prefix, postgresMajor)));
  const missingIn = (paths: (string | undefined)[]): T[] => tools.filter((_, n) => !paths[n]);

  let paths = await look();
  if (missingIn(paths).length > 0) {
    await install(missingIn(paths), prefix, say, postgresMajor);
    paths = await look();
  }
  if (missingIn(paths).length > 0) {
    throw new Failure(
      `${missingIn(paths).join(', ')} cannot be run from ${prefix}. Set SHELFLIFE_TOOLS to a folder that every user can enter.`,
    );
  }
  return Object.fromEntries(tools.map((tool, n) => [tool, paths[n]])) as Record<T, string>;
}

async function find(tool: Tool, prefix: string, postgresMajor?: number): Promise<string | undefined> {
  const { flag, accepts, beside = [] }: Need = NEEDS[tool];
  const folders = [process.env.PATH, '/usr/sbin', ...postgresFolders(), join(prefix, 'bin'), join(prefix, 'sbin')];
  const user = tool === 'postgres' ? await postgresUser() : {};

  for (const found of (await which(tool, { path: folders.join(delimiter), all: true, nothrow: true })) ?? []) {
    // Redis decides what it is from its name, so only a link to a program with neighbours is followed.
    const path = beside.length > 0 ? realpathSync(found) : found;
    const { all = '' } = await execa(path, [flag], { ...user, cwd: '/', all: true, reject: false, timeout: 20_000 });
    const output = all.replace(path, '');
    const fitsData = tool !== 'postgres' || !postgresMajor || versionIn(output)[0] === postgresMajor;
    if (accepts(output) && fitsData && beside.every((name) => existsSync(join(dirname(path), name)))) return path;
  }
}

/** Debian and Homebrew keep Postgres off PATH, in a folder for each major version. The newest comes first. */
function postgresFolders(): string[] {
  return ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt'].filter(existsSync).flatMap((parent) =>
    readdirSync(parent)
      .filter((name) => /^(postgresql@)?\d+$/.test(name))
      .toReversed()
      .map((name) => join(parent, name, 'bin')),
  );
}
