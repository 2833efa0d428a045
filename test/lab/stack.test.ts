// The whole stack, through the command line.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { execa } from 'execa';
import pg from 'pg';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';

const cli = await freshCli();
const status = await cli.up();
const [gateway, lab] = [new ApiClient(status.gateway), new ApiClient(status.console)];

async function sql(text, url = status.primary) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Everything but the auditor's product, which comes and goes with the console. */
const userData = () =>
  sql(`SELECT md5(string_agg(p::text || s::text, '' ORDER BY id)), (SELECT count(*) FROM purchases) AS sales
       FROM products p JOIN stock s ON product_id = id WHERE name NOT LIKE 'Auditor%'`);

test('status gives URLs that work, and the stores refuse a client with no password', async () => {
  const { api, redis, replica } = await cli.json('status');
  assert.deepEqual(
    [api.length, redis.length, await sql('SELECT pg_is_in_recovery() AS standby', replica)],
    [2, 4, [{ standby: true }]],
  );
  await assert.rejects(sql('SELECT 1', replica.replace(/:\w+@/, ':wrong@')), /password/);
  assert.equal((await lab.send('POST', '/api/reset', undefined, { origin: 'https://shop.example' })).status, 403);
  assert.equal((await gateway.send('PATCH', '/products/1', { stock: 1 }, { host: 'shop.example' })).status, 403);
  assert.equal((await gateway.send('PATCH', '/products/1', { description: 'x'.repeat(300_000) })).json().status, 413);
});

test('a mistake gets a message that names it, and a non-zero exit', async () => {
  for (const [args, cause] of [
    [['stage', 'fast'], /baseline, cached, tuned/],
    [['set', 'colour=on'], /unknown field, "colour"/],
    [['load', 'nope'], /neither a file nor a scenario/],
    [['lesson', 'nope'], /stale-fill/],
    [['runs', '--kind', 'nope'], /example, load/],
    [['status', '--nope'], /unknown option/],
    [['up'], /already running/],
  ]) {
    const { error, exitCode } = await cli.json(...args);
    assert.match(error, cause);
    assert.equal(exitCode, 1);
  }
});

test('the check passes at every stage, fails with the guard off, and leaves the data as it was', async () => {
  const before = await userData();
  for (const stage of ['baseline', 'cached', 'tuned']) {
    await cli.json('stage', stage);
    const { ok, reads, writes } = await cli.json('check', '--seconds', '2');
    assert.deepEqual([ok, reads > 100, writes > 10], [true, true, true]);
  }
  await cli.json('set', 'guard=off');
  const { staleReads, exitCode } = await cli.json('check', '--seconds', '2');
  assert.deepEqual([staleReads > 0, exitCode], [true, 1]);
  await lab.call('POST', '/api/reset');
  assert.deepEqual(await userData(), before);
});

test('every lesson gives its verdict, and restores the stack', async () => {
  const [data, switches] = [await userData(), await cli.json('set', 'memory=on', 'ttlSeconds=77')];
  const expected = {
    lru: { hits: 1, misses: 5, kept: ['mocha', 'latte'] },
    ring: { moduloMoved: 742, ringMoved: 223 },
    fencing: { soldWithNoLock: 2, soldWithExpiredLock: 2, soldWithDatabaseCheck: 1 },
  };
  for (const { name } of (await cli.json('lesson')).lessons) {
    const result = await cli.json('lesson', name);
    assert.deepEqual(result, { ...result, ok: true, ...expected[name] });
  }
  assert.deepEqual([await userData(), await cli.json('set')], [data, switches]);
  await lab.call('POST', '/api/reset');
});

test('the demo ends with the real TTL and the stage that it found', async () => {
  await cli.json('stage', 'cached');
  const demo = lab.send('POST', '/api/runs/demo', {});
  await until('the demo', async () => (await cli.json('set')).switches.ttlSeconds === 30);
  await cli.json('stop');
  await demo;
  const { stage, switches } = await cli.json('set');
  assert.deepEqual([stage, switches.ttlSeconds], ['cached', 300]);
});

test('hits write no log lines, and Redis has a password', async () => {
  await gateway.page(1);
  const before = cli.logs();
  for (let n = 0; n < 50; n++) await gateway.page(1);
  assert.ok(cli.logs().length - before.length < 1000);
  const { stdout } = await execa('bash', [
    '-c',
    'exec 3<>/dev/tcp/127.0.0.1/$0; printf "PING\\r\\n" >&3; head -n1 <&3',
    new URL(status.redis[0].url).port,
  ]);
  assert.match(stdout, /NOAUTH/);
});
