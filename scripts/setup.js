// Gets a fresh clone ready, and does nothing when it already is. It runs before any package is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

function stop(message) {
  console.error(message);
  process.exit(1);
}

if (process.platform === 'win32')
  stop('The stack does not run on Windows itself. Use "docker compose up", or run this in WSL.');
if (Number.parseInt(process.versions.node, 10) < 26)
  stop(`This is Node ${process.versions.node}. Use 26 or later, or "docker compose up".`);

process.chdir(join(import.meta.dirname, '..'));

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);

function npm(...args) {
  const { status, error } = spawnSync('npm', args, { stdio: ['ignore', process.stderr, process.stderr] });
  if (error) stop(`Cannot run npm: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt('package-lock.json') > changedAt('node_modules/.package-lock.json')) {
  npm('ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}

const sources = [
  'package.json',
  'package-lock.json',
  ...readdirSync('.').filter((name) => /^tsconfig.*\.json$/.test(name)),
  ...['cache', 'scripts', 'services/api', 'services/lab/src', 'services/lab/console', 'loadtest/lib']
    .filter(existsSync)
    .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => join(top, path))),
];
if (sources.some((path) => changedAt(path) > changedAt('dist/built'))) npm('run', 'build');
