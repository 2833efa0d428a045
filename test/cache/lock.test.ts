import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Unavailable } from '../../cache/index.ts';
import { gate, range, startServers, TOGETHER, times, until } from './support.ts';

const { database, redis } = await startServers();
const [{ cli, child, url }] = redis;

const keyOf = (name) => until(`the lock ${name}`, () => cli('KEYS', `*{lock:${name}}`));
const inLine = async (name, count) => {
  const queue = `${await keyOf(name)}:queue`;
  await until(`${count} waiters`, async () => (await cli('LLEN', queue)) === String(count));
};
const released = (name) => until('the release', async () => (await cli('KEYS', `*{lock:${name}}*`)) === '', 5000);
const instances = async (t, count = 2) => {
  const { instance } = await database(t);
  return times(count, () => instance());
};

async function hold(cache, name, options = {}) {
  const held = gate();
  const signals = [];
  const done = cache.lock(name, (signal) => signals.push(signal) && held.pass(), options);
  await Promise.race([held.reached, done]);
  return { signal: signals[0], release: () => held.open() ?? done };
}

describe('the lock', TOGETHER, () => {
  test('waiters are served in the order they came, across instances', async (t) => {
    const caches = await instances(t);
    const { release } = await hold(caches[0], 'order');
    const [served, waiters] = [[], []];
    for (const [n, which] of [0, 0, 1, 0, 1, 1].entries()) {
      waiters.push(caches[which].lock('order', () => served.push(n)));
      await inLine('order', n + 1);
    }
    assert.deepEqual(served, []);
    await release();
    await Promise.all(waiters);
    assert.deepEqual(served, range(6, 0));
    await released('order');
  });

  test('one caller gets its turn among 20 that loop elsewhere, and no two overlap', async (t) => {
    const [a, b] = await instances(t);
    let [looping, inside] = [true, 0];
    async function work() {
      assert.equal(++inside, 1);
      await sleep(1);
      inside--;
    }
    const loops = times(20, async () => {
      while (looping) await a.lock('busy', work);
    });
    for (const _turn of range(5)) await b.lock('busy', work, { waitMs: 5000 });
    looping = false;
    await loops;
  });

  test('work that outlasts the lock several times keeps it', async (t) => {
    const [a, b] = await instances(t);
    const { signal, release } = await hold(a, 'long', { ttlMs: 800 });
    await assert.rejects(b.lock('long', assert.fail, { waitMs: 1700 }), /did not come free/);
    assert.equal(signal.aborted, false);
    await inLine('long', 0);
    await release();
    assert.equal(await b.lock('long', () => 'next'), 'next');
  });

  test("a holder that has lost it is told, and does not release the next holder's", async (t) => {
    const [a, b] = await instances(t);
    const first = await hold(a, 'lost');
    const key = await keyOf('lost');
    await cli('DEL', key);
    const second = await hold(b, 'lost');
    const token = await cli('GET', key);
    await until('the abort', () => first.signal.aborted);
    await first.release();
    assert.deepEqual([await cli('GET', key), second.signal.aborted], [token, false]);
    await second.release();
  });

  test('a holder that is cut off is told before another has the lock', async (t) => {
    const { instance, proxy } = await database(t);
    const link = await proxy(url);
    const [a, b] = [await instance({ redis: link.url }), await instance()];
    const { signal, release } = await hold(a, 'cut', { ttlMs: 900 });
    link.silence();
    assert.equal(await b.lock('cut', () => signal.aborted), true);
    await release();
  });

  test('the waiters of a dead instance cost one expiry, not one each', async (t) => {
    const { instance, proxy } = await database(t);
    const link = await proxy(url);
    const [dead, living] = [await instance({ redis: link.url }), await instance()];
    const options = { ttlMs: 900, waitMs: 8000 };
    const { release } = await hold(living, 'dead', options);
    const doomed = times(30, () => assert.rejects(dead.lock('dead', assert.fail, options), Unavailable));
    await inLine('dead', 30);
    link.cut();
    const waiting = living.lock('dead', () => 'served', options);
    await release();
    assert.equal(await waiting, 'served');
    await doomed;
  });

  test('with no Redis it throws, unless the database checks the write', async (t) => {
    const { instance, proxy } = await database(t);
    const link = await proxy(url);
    const [away, none] = [await instance({ redis: link.url }), await instance({ redis: undefined })];
    link.cut();
    await assert.rejects(away.lock('x', assert.fail), { name: 'Unavailable', message: /Redis, which is away/ });
    await assert.rejects(none.lock('x', assert.fail), /connect was given none/);
    for (const cache of [away, none]) assert.equal(await cache.lock('x', () => 7, { checkedByDatabase: true }), 7);
  });
});

test('taking and releasing are one command each, even when the work throws', async (t) => {
  const [cache] = await instances(t, 1);
  await cache.lock('count', () => {});
  await cli('CONFIG', 'RESETSTAT');
  await assert.rejects(
    cache.lock('count', () => Promise.reject(new Error('no'))),
    /no/,
  );
  await released('count');
  assert.deepEqual((await cli('INFO', 'commandstats')).match(/eval\w*:calls=\d+/g), ['evalsha:calls=2']);
});

test('a lock that a frozen Redis grants too late is given back', async (t) => {
  const [cache] = await instances(t, 1);
  await cache.lock('warm', () => {});
  child.signal('SIGSTOP');
  const options = { checkedByDatabase: true, ttlMs: 60_000 };
  const result = await cache.lock('late', () => 'went ahead', options).finally(() => child.signal('SIGCONT'));
  assert.equal(result, 'went ahead');
  await released('late');
});
