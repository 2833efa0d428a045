import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import which from 'which';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { isAlive, markOf } from '../../services/lab/src/launcher/home.ts';
import { freePort } from '../../services/lab/src/launcher/ports.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';

const cli = await freshCli();
const home = cli.env.SHELFLIFE_HOME;
const gateway = new ApiClient(`http://127.0.0.1:${cli.env.API_PORT}`);

test('a port that is taken is named, with the variable that moves it', async () => {
  const squatter = createServer().listen(Number(cli.env.CONSOLE_PORT), '127.0.0.1');
  await once(squatter, 'listening');
  const { error } = await cli.json('up', '--detach').finally(() => squatter.close());
  assert.equal(error, `Port ${cli.env.CONSOLE_PORT} is in use. Set CONSOLE_PORT to a free one.`);
});

test('with no programs and no conda, it prints the line that installs them', async () => {
  const bin = join(cli.folder, 'bin');
  mkdirSync(bin);
  symlinkSync(which.sync('id'), join(bin, 'id'));
  const { stderr } = await cli.run(['up'], { PATH: bin, SHELFLIFE_TOOLS: join(cli.folder, 'tools') });
  assert.match(stderr, /micromamba create .*conda-forge .* k6$/);
});

test('other systems are told what works on them', async () => {
  const on = (platform, arch) => {
    const preload = join(cli.folder, 'system.cjs');
    const system = JSON.stringify({ platform: { value: platform }, arch: { value: arch } });
    writeFileSync(preload, `Object.defineProperties(process, ${system});`);
    return { NODE_OPTIONS: `--require=${preload}`, SHELFLIFE_TOOLS: join(cli.folder, 'tools') };
  };
  const advice = async (...system) =>
    (await cli.run(['up'], { ...on(...system), PATH: join(cli.folder, 'bin') })).stderr;
  assert.match(await advice('darwin', 'arm64'), /brew install .*prometheus k6$/);
  const arm = await advice('linux', 'arm64');
  assert.match(arm, /apt-get install prometheus.*k6\/releases.*micromamba create .*redis-server/s);
  assert.doesNotMatch(arm, /micromamba create .*(k6|prometheus)/);
  assert.match(await advice('win32', 'x64'), /docker compose up.*WSL/);
  const setup = execa(process.execPath, [inPackage('scripts/setup.js')], { env: on('win32', 'x64') });
  await assert.rejects(setup, { stderr: /docker compose up.*WSL/ });
});

test('the shell’s settings for other programs do not reach the stack', async () => {
  const proxy = `http://127.0.0.1:${await freePort()}`;
  const shell = { PGSSLMODE: 'require', PGOPTIONS: '-c nonsense=1', LC_ALL: 'xx_XX.UTF-8', DATABASE_URL: 'elsewhere' };
  const proxied = { HTTP_PROXY: proxy, http_proxy: proxy, NODE_USE_ENV_PROXY: '1' };
  for (const args of [['up', '--detach', '--no-demo'], ['status'], ['set', 'ttl=60'], ['down']]) {
    const { exitCode, stderr } = await cli.run(args, { ...shell, ...proxied });
    assert.equal(exitCode, 0, stderr);
  }
});

test('9 kB of other programs’ cookies are accepted by the gateway, an instance and the lab', async (t) => {
  const { api, console: lab } = await cli.up();
  t.after(() => cli.json('down'));
  const headers = { cookie: `other=${'x'.repeat(9000)}` };
  for (const client of [gateway, new ApiClient(api[0].url)]) {
    await client.call('GET', '/search?q=merino', undefined, headers);
    await client.call('PATCH', '/products/2', { stock: 5 }, headers);
  }
  await new ApiClient(lab).call('GET', '/api/state', undefined, headers);
});

test('when the lab is killed, frozen and dead servers come back, and status says what runs', async (t) => {
  const { api, redis } = await cli.up();
  t.after(() => cli.json('down'));
  const states = async () => {
    const { lab, processes, exitCode } = await cli.json('status');
    const unwell = processes.filter(({ state }) => state !== 'running').map(({ name, state }) => `${name} ${state}`);
    return [lab, unwell, exitCode];
  };
  assert.deepEqual(await states(), ['running', [], 0]);

  // The lab is frozen first, so that it cannot start Redis again itself.
  const [supervisor] = cli.pids();
  for (const pid of [supervisor, api[1].pid]) process.kill(pid, 'SIGSTOP');
  process.kill(redis[0].pid, 'SIGKILL');
  assert.deepEqual(await states(), ['frozen', ['redis-1 stopped', 'api-2 frozen'], 1]);
  process.kill(supervisor, 'SIGKILL');
  await until('the servers to come back', async () => (await states())[1].length === 0);
  assert.deepEqual(await states(), ['stopped', [], 1]);
  await until('the instance to serve', () => new ApiClient(api[1].url).page(1));

  const marks = cli.pids().map(markOf);
  await cli.json('down');
  assert.deepEqual(marks.filter(isAlive), []);
  assert.match((await cli.json('status')).error, /not running/);
});

test('a failed start leaves nothing running', async () => {
  const starting = cli.run(['up'], { CACHE_NODES: '9' });
  const marks = (await until('the servers', () => cli.pids().length > 5 && cli.pids())).map(markOf);
  assert.match((await starting).stderr, /CACHE_NODES is 9/);
  assert.deepEqual(marks.filter(isAlive), []);
});

test('purchases survive Ctrl-C and kill -9, and neither leaves a process behind', async () => {
  for (const [sold, signal] of ['SIGINT', 'SIGKILL', 'SIGINT'].entries()) {
    const earlier = existsSync(join(home, 'run.json')) ? cli.pids().map(markOf) : [];
    const stack = cli.run(['up', '--no-demo']);
    await Promise.race([once(stack.stdout, 'data'), stack.then(({ stderr }) => assert.fail(stderr))]);
    assert.deepEqual(earlier.filter(isAlive), []);
    assert.equal((await gateway.page(1)).stock.sold, sold);
    await gateway.call('POST', '/products/1/purchases', { quantity: 1 });
    const marks = cli.pids().map(markOf);
    stack.kill(signal);
    await stack;
    assert.equal(marks.some(isAlive), signal === 'SIGKILL');
  }
});

test('only --wipe removes data, and only its own', async () => {
  writeFileSync(join(home, 'mine.txt'), '');
  await cli.json('down');
  assert.ok(existsSync(join(home, 'postgres/primary')));
  await cli.json('down', '--wipe');
  assert.deepEqual(readdirSync(home), ['mine.txt']);
});
