// Compiles the library and the services into dist/, copies their SQL beside them, and bundles the console.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
execFileSync('tsc', { stdio: 'inherit' });
execFileSync('tsc', ['-p', 'tsconfig.types.json'], { stdio: 'inherit' });

for (const path of readdirSync('services/api', { recursive: true }).filter((name) => name.endsWith('.sql'))) {
  cpSync(join('services/api', path), join('dist/services/api', path));
}

buildSync({
  entryPoints: ['services/lab/console/main.tsx', 'services/lab/console/index.html'],
  loader: { '.html': 'copy' },
  outdir: 'dist/console',
  bundle: true,
  minify: true,
  format: 'esm',
});

writeFileSync('dist/built', '');
