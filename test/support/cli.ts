import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { execa } from 'execa';
import { freePort } from '../../services/lab/src/launcher/ports.ts';
import { inPackage } from '../../services/lab/src/paths.ts';

/** The built command, with a home and ports of its own. The home's path has a space, and only its owner can enter the folder above. */
export async function freshCli(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'shelflife-test-'));
  const env = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    SHELFLIFE_TOOLS: process.env.SHELFLIFE_TOOLS,
    SHELFLIFE_HOME: join(folder, 'my home'),
    API_PORT: String(await freePort()),
    CONSOLE_PORT: String(await freePort()),
    PROMETHEUS_PORT: String(await freePort()),
    CATALOG_SIZE: '1000',
    ...settings,
  };
  const run = (args: string[], more = {}) =>
    execa(process.execPath, [inPackage('bin/shelflife.js'), ...args], {
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
    });
  after(async () => {
    await run(['down']);
    rmSync(folder, { recursive: true });
  });

  async function json(...args: string[]) {
    const { stdout, stderr, exitCode } = await run([...args, '--json']);
    if (!stdout) throw new Error(stderr);
    return { ...JSON.parse(stdout), exitCode };
  }

  return {
    env,
    folder,
    run,
    json,
    async up() {
      const result = await json('up', '--detach', '--no-demo');
      if (!result.ok) throw new Error(result.error);
      return result;
    },
    /** Every process that the record of the run lists. */
    pids() {
      const { supervisor, watcher, children } = JSON.parse(readFileSync(join(env.SHELFLIFE_HOME, 'run.json'), 'utf8'));
      return [supervisor, watcher, ...children].map(({ pid }) => pid);
    },
    logs: () =>
      readdirSync(join(env.SHELFLIFE_HOME, 'logs'))
        .map((name) => readFileSync(join(env.SHELFLIFE_HOME, 'logs', name), 'utf8'))
        .join(''),
  };
}
