import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import which from 'which';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { isAlive, markOf } from '../../services/lab/src/launcher/home.ts';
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
