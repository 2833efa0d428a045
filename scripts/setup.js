// Gets a fresh clone ready, and does nothing when it already is. It runs before any package is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);

function npm(...args) {
  const { status } = spawnSync('npm', args, { stdio: ['ignore', process.stderr, process.stderr] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt('package-lock.json') > changedAt('node_modules/.package-lock.json')) {
  npm('ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}

const sources = [
  'package.json',
  'package-lock.json',
  ...readdirSync('.').filter((name) => /^tsconfig.*\.json$/.test(name)),
  ...['cache', 'scripts', 'services', 'loadtest/lib']
    .filter(existsSync)
    .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => join(top, path))),
];
if (sources.some((path) => changedAt(path) > changedAt('dist/built'))) npm('run', 'build');
