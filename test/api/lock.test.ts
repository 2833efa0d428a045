import assert from 'node:assert/strict';
import { test } from 'node:test';
import { RedisLock } from '../../services/api/src/lock/lock.ts';
import { Bus } from '../../services/api/src/redis/bus.ts';
import { connectNode, firstAttempt } from '../../services/api/src/redis/connect.ts';
import { Unavailable } from '../../services/api/src/unavailable.ts';
import { gate } from '../../services/lab/src/gate.ts';
import { until } from '../../services/lab/src/until.ts';
import { create, log, startServers, times } from '../support/servers.ts';

const servers = await startServers();
const { cli, child } = servers.redis[0];
const inLine = (name, count) =>
  until(`${count} waiters`, async () => (await cli('LLEN', `lock:{${name}}:queue`)) === String(count));
const released = (name) => until('the release', async () => (await cli('KEYS', `lock:{${name}}*`)) === '', 5000);

async function instance(options = {}) {
  const clients = [connectNode(servers.env.REDIS_URL, log), connectNode(servers.env.REDIS_URL, log)];
  await Promise.all(clients.map(firstAttempt));
  const bus = new Bus(...clients);
  const close = () => {
    bus.close();
    for (const client of clients) client.disconnect();
  };
  servers.later(close);
  return Object.assign(new RedisLock(clients[0], bus, { ttlMs: 60_000, waitMs: 60_000, ...options }), { close });
}

async function hold(lock, name) {
  const held = gate();
  const done = lock.around(name, held.pass);
  await held.reached;
  return () => {
    held.open();
    return done;
  };
}

test('waiters are served in the order they came, across instances', async () => {
  const locks = await times(2, () => instance());
  const release = await hold(locks[0], 'order');
  const served = [];
  const waiters = [];
  for (const [n, which] of [0, 0, 1, 0, 1, 1].entries()) {
    waiters.push(locks[which].around('order', async () => served.push(n)));
    await inLine('order', n + 1);
  }
  assert.deepEqual(served, []);
  await release();
  await Promise.all(waiters);
  assert.deepEqual(served, [0, 1, 2, 3, 4, 5]);
  await released('order');
});

test('taking and releasing are one command each, even when the work throws', async () => {
  const lock = await instance();
  await cli('CONFIG', 'RESETSTAT');
  await assert.rejects(
    lock.around('count', () => Promise.reject(new Error('no'))),
    /no/,
  );
  await released('count');
  const calls = [...(await cli('INFO', 'commandstats')).matchAll(/cmdstat_eval\w*:calls=(\d+)/g)];
  assert.equal(
    calls.reduce((sum, [, n]) => sum + Number(n), 0),
    2,
  );
});

test('a wait is bounded, and leaves the line', async () => {
  const release = await hold(await instance(), 'bounded');
  await assert.rejects((await instance({ waitMs: 50 })).around('bounded', assert.fail), Unavailable);
  await inLine('bounded', 0);
  await release();
});

test('a holder that overruns does not release the next holder', async () => {
  const slow = await instance({ ttlMs: 50 });
  const releaseSlow = await hold(slow, 'overrun');
  const releaseNext = await hold(await instance(), 'overrun');
  const token = await cli('GET', 'lock:{overrun}');
  await releaseSlow();
  await slow.around('other', async () => {}); // Its release has now been sent and answered.
  assert.equal(await cli('GET', 'lock:{overrun}'), token);
  await releaseNext();
});

test('the waiters of a dead instance cost one expiry, not one each', async () => {
  const [dead, living] = [await instance({ ttlMs: 400 }), await instance({ ttlMs: 400, waitMs: 3000 })];
  const release = await hold(living, 'dead');
  const doomed = times(30, () => dead.around('dead', async () => {}));
  await inLine('dead', 30);
  dead.close();
  const waiting = living.around('dead', async () => 'served');
  await release();
  assert.equal(await waiting, 'served');
  await doomed;
});

test('a lock that a frozen Redis grants too late is given back', async () => {
  const lock = await instance();
  await lock.around('warm', async () => {});
  await released('warm');
  child.signal('SIGSTOP');
  const result = await lock.around('late', async () => 'went ahead').finally(() => child.signal('SIGCONT'));
  assert.equal(result, 'went ahead');
  await released('late');
});

test('one writer on B gets its turn among 20 that loop on A', async () => {
  const [a, b] = await times(2, () => servers.api());
  const id = await create(a);
  let looping = true;
  const loops = times(20, async () => {
    while (looping) await a.edit(id, { priceCents: 1 });
  });
  for (let n = 0; n < 10; n++) assert.equal((await b.send('PATCH', `/products/${id}`, { priceCents: 2 })).status, 200);
  looping = false;
  await loops;
});

test('Postgres alone stops overselling', async () => {
  const apis = await times(2, () => servers.api());
  servers.later(() => apis[0].call('DELETE', '/switches'));
  for (const api of apis) await api.call('PATCH', '/switches', { lock: 'off' });
  const id = await create(apis[0], { stock: 20 });
  const replies = await times(100, (n) => apis[n % 2].send('POST', `/products/${id}/purchases`, { quantity: 1 }));
  assert.deepEqual(replies.map(({ status }) => status).sort(), [...Array(20).fill(201), ...Array(80).fill(409)]);
});
