// The library as a user gets it: packed, installed in another project, type-checked there, and run.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { until } from '../../services/lab/src/until.ts';
import { startServers } from '../support/servers.ts';

const servers = await startServers({ catalogSize: 0 });
await servers.sql("CREATE ROLE app LOGIN PASSWORD 'app'");
await servers.sql('ALTER DATABASE shelflife OWNER TO app');
const env = { ...servers.env, DATABASE_URL: servers.env.DATABASE_URL.replace(/\/\/.*@/, '//app:app@') };
const folder = servers.site.folder('projects');
const inProject = execa({ cwd: folder });

for (const path of ['package.json', 'tsconfig.json', 'src'])
  cpSync(inPackage('examples/projects', path), join(folder, path), { recursive: true });
const packed = await inProject`npm pack --ignore-scripts --silent ${inPackage()}`;
await inProject`npm install --prefer-offline --ignore-scripts --no-audit --no-fund ./${packed.stdout.split('\n').at(-1)}`;
await inProject`npm run build`;

async function instance() {
  const service = inProject(process.execPath, ['dist/server.js'], { env });
  servers.later(async () => {
    service.kill();
    assert.equal((await service).stderr, '');
  });
  const [url] = await Promise.race([once(service.stdout, 'data'), service]);
  return new ApiClient(String(url).trim());
}

test('the example caches a page, a list and a locale, and shows each write at once on another instance', async () => {
  const [a, b] = [await instance(), await instance()];
  const org = `/orgs/${randomUUID()}/projects`;
  assert.deepEqual(await b.call('GET', org), []);
  const { id } = await a.call('POST', org, { name: 'Launch' });
  assert.deepEqual(await b.call('GET', org), [{ id, name: 'Launch' }]);

  const statuses = async (locale) =>
    (await b.call('GET', `/projects/${id.toUpperCase()}?locale=${locale}`)).tasks.map(({ status }) => status).join();
  assert.equal(await statuses('de'), '');
  await a.call('POST', `/projects/${id}/tasks`, { title: 'Write the manual' });
  assert.deepEqual([await statuses('de'), await statuses('en')], ['offen', 'open']);

  const blocker = await servers.session();
  await blocker.query('BEGIN; LOCK tasks');
  assert.equal(await statuses('de'), 'offen', 'a hit needs no query');
  await blocker.query("UPDATE labels SET label = 'neu'; COMMIT");
  await until('a change made in SQL', async () => (await statuses('de')) === 'neu', 1000);

  const requests = ['--read', 'GET /projects/{id}', '--write', 'PATCH /projects/{id}', '--field', 'name', '--ids', id];
  const checked = await inProject`npx shelflife check --json --seconds 3 --url ${a.url} --url ${b.url} ${requests}`;
  const { staleReads, writes } = JSON.parse(checked.stdout);
  assert.deepEqual([staleReads, writes > 0], [0, true]);
});

test('adding the cache takes 15 lines', () => {
  const source = readFileSync(join(folder, 'src/server.ts'), 'utf8');
  const [, block] = /\/\/ The cache.*\n([\s\S]*?)\n\n\/\//.exec(source);
  assert.equal(block.split('\n').length + source.match(/from 'shelflife/g).length, 15);
});

test('importing the library loads none of the shop’s or the lab’s dependencies', async () => {
  const script = `import 'shelflife/cache'; import 'shelflife/fastify'; import { createRequire } from 'node:module';
    console.log(Object.keys(createRequire(import.meta.url)('module')._cache).join('\\n'))`;
  const { stdout } = await inProject(process.execPath, ['--input-type=module', '--eval', script]);
  const { dependencies } = JSON.parse(readFileSync(inPackage('package.json'), 'utf8'));
  const loaded = Object.keys(dependencies).filter((name) => stdout.includes(`/node_modules/${name}/`));
  assert.deepEqual(loaded, ['dataloader', 'fastify-plugin', 'ioredis', 'pg']);
});
