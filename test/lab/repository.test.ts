import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { DASHBOARDS } from '../../grafana/src/dashboards.ts';
import { inPackage } from '../../services/lab/src/paths.ts';

test('the dashboards’ JSON is what the code generates (npm run dashboards)', () => {
  const files = readdirSync(inPackage('grafana/dashboards'));
  const saved = files.map((name) => [
    name.replace('.json', ''),
    JSON.parse(readFileSync(inPackage('grafana/dashboards', name), 'utf8')),
  ]);
  assert.deepEqual(Object.fromEntries(saved), JSON.parse(JSON.stringify(DASHBOARDS)));
  for (const panel of Object.values(DASHBOARDS).flatMap(({ panels }) => panels)) {
    assert.ok(panel.description && panel.fieldConfig.defaults.unit, panel.title);
  }
});

test('no dashboard hides its links in a menu', () => {
  for (const { links, annotations } of Object.values(DASHBOARDS)) {
    const placements = [...links, ...annotations.list].map(({ placement }) => placement);
    assert.deepEqual(placements, [undefined, undefined]);
  }
});

test('a checkout with core.autocrlf keeps LF in its scripts', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'shelflife-test-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const git = execa({ cwd: folder });
  await execa('cp', ['-R', inPackage('.gitattributes'), inPackage('infra'), inPackage('bin'), folder]);
  await git`git init --quiet`;
  await git`git add .`;
  await git`git -c core.autocrlf=true checkout-index --all --prefix=windows/`;
  for (const file of ['infra/postgres/start.sh', 'bin/shelflife.js'])
    assert.doesNotMatch(readFileSync(join(folder, 'windows', file), 'utf8'), /\r/);
});

test('every link in the manual leads to a file, and to a heading that it has', () => {
  const anchors = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replaceAll(' ', '-'));
  const pages = ['.', 'docs'].flatMap((folder) =>
    readdirSync(inPackage(folder)).map((name) => inPackage(folder, name)),
  );
  for (const page of pages.filter((name) => name.endsWith('.md'))) {
    for (const [link, path, anchor] of readFileSync(page, 'utf8').matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(page, '..', path) : page;
      assert.ok(existsSync(target) && (!anchor || anchors(target).includes(anchor)), `${page}: ${link}`);
    }
  }
});
