import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { range, settled, sourceOf, startServers, TOGETHER, times, until } from './support.ts';

const { database, redis } = await startServers();

describe('reading', TOGETHER, () => {
  test('a value is loaded once, and then comes from memory here and from Redis elsewhere', async (t) => {
    const { instance, users } = await database(t);
    const events = [];
    const onRead = (...event) => events.push(event.join());
    const [a, b] = (await times(2, () => instance({ onRead }))).map((cache) => users(cache));
    await a.get(1);
    await a.get(1);
    assert.deepEqual(await b.get(1), { id: 1, name: 'User 1', visits: 0 });
    assert.match(events.join(' '), /^user,primary user,memory user,(redis|shared)$/);
  });

  test('after sync, every instance shows the write at the cost of one load, and other keys still hit', async (t) => {
    const { instance, users, sql } = await database(t);
    const caches = await times(2, () => instance());
    const [a, b] = caches.map((cache) => users(cache));
    await b.get(3);
    for (const visits of range(50)) {
      await sql('UPDATE app.users SET visits = $1 WHERE id = 2', visits);
      await caches[0].sync();
      assert.deepEqual([(await b.get(2)).visits, (await a.get(2)).visits], [visits, visits]);
    }
    assert.deepEqual([await sourceOf(b, 3), a.loads + b.loads], ['memory', 51]);
  });

  test('a write with no sync shows within a second, also where there was no row', async (t) => {
    const { instance, users, sql } = await database(t);
    const user = users(await instance());
    assert.deepEqual([await user.get(5000), await sourceOf(user, 5000)], [null, 'memory']);
    await sql("INSERT INTO app.users VALUES (5000, 'New')");
    await until('the new row', () => user.get(5000), 1000);
  });

  test('500 readers on two instances cause one load: cold, and just edited', async (t) => {
    const { instance, users, sql } = await database(t);
    const caches = await times(2, () => instance());
    const kinds = caches.map((cache) => users(cache));
    for (const loads of [1, 2]) {
      await sql('UPDATE app.users SET visits = $1 WHERE id = 1', loads);
      await caches[0].sync();
      const sources = await times(500, (n) => sourceOf(kinds[n % 2], 1));
      assert.equal(kinds[0].loads + kinds[1].loads, loads);
      assert.ok(!sources.includes('memory'), 'a read that waited for a load is not called a hit');
    }
  });

  for (const [row, changed, visits, loads] of [
    ['its row loads again', 1, 1, 2],
    ['another row takes the value', 2, 0, 1],
  ]) {
    test(`a read that joins a load from before a write to ${row}`, async (t) => {
      const { instance, users, sql } = await database(t);
      const cache = await instance();
      const user = users(cache);
      const held = user.holdNextLoad();
      const early = user.get(1);
      await held.reached;
      await sql('UPDATE app.users SET visits = 1 WHERE id = $1', changed);
      await cache.sync();
      const late = times(10, async () => (await user.get(1)).visits);
      held.open();
      assert.deepEqual([(await early).visits, await late, user.loads], [0, Array(10).fill(visits), loads]);
    });
  }

  test('a late fill on one instance neither replaces nor outlives the newer copy', async (t) => {
    const { instance, users, sql } = await database(t);
    const caches = await times(2, () => instance());
    const [a, b] = caches.map((cache) => users(cache, { shareLoads: false, memory: false }));
    const held = a.holdNextLoad();
    const early = a.get(1);
    await held.reached;
    await sql('UPDATE app.users SET visits = 1 WHERE id = 1');
    await caches[1].sync();
    await b.get(1);
    await b.get(1);
    held.open();
    await early;
    const { value, source } = await a.read(1);
    assert.deepEqual([value.visits, source], [1, 'redis']);
  });

  test('a load that hangs does not hold up other reads for good', async (t) => {
    const { instance, users } = await database(t);
    const user = users(await instance());
    const held = user.holdNextLoad();
    const hung = user.get(1);
    await held.reached;
    assert.equal((await user.get(1)).id, 1);
    held.open();
    await hung;
  });

  test('a load that hung before a write holds up a later read only briefly', async (t) => {
    const { instance, users, sql } = await database(t);
    const [cache] = await settled(await instance());
    const user = users(cache);
    const held = user.holdNextLoad();
    const hung = user.get(1);
    await held.reached;
    await sql('UPDATE app.users SET visits = 1 WHERE id = 1');
    await cache.sync();
    const spent = {};
    assert.equal((await user.read(1, spent)).value.visits, 1);
    assert.ok(spent.shared < 1500 && spent.redis < 400, JSON.stringify(spent));
    held.open();
    await hung;
    assert.equal((await user.get(1)).visits, 1);
  });

  test("a loader's error reaches every reader as it is, and is not kept", async (t) => {
    const cache = await (await database(t)).instance();
    const failure = new Error('no');
    let loads = 0;
    const kind = cache.define('failing', {}, async (_key, uses) => {
      uses('app.plans');
      if (++loads === 1) throw failure;
      return 'yes';
    });
    assert.deepEqual(await times(3, () => kind.get(1).catch((error) => error === failure)), [true, true, true]);
    assert.equal(await kind.get(1), 'yes');
  });

  test('keys that look alike are different keys, and a wrong key is refused', async (t) => {
    const cache = await (await database(t)).instance();
    const keys = [
      7,
      '7',
      [7],
      ['7'],
      '[7]',
      '"7"',
      '',
      [],
      ['a', 'b'],
      'a,b',
      ['a,b'],
      '{}',
      '__proto__',
      '\ud800',
      '\ud801',
    ];
    for (const memory of [true, false]) {
      const echo = cache.define(`echo ${memory}`, { memory }, (key, uses) => uses('app.plans') ?? key);
      for (const _round of [1, 2]) assert.deepEqual(await echo.getMany(keys), keys);
      for (const key of [undefined, null, Number.NaN, { id: 1 }, [[1]], [null], true, 'x'.repeat(9000)])
        await assert.rejects(echo.get(key), /A key must be/);
    }
  });

  test('two versions run side by side, never see each other, and both see a write', async (t) => {
    const { instance, users, sql } = await database(t);
    const [a, b] = await times(2, () => instance({ memoryMb: 0 }));
    const kinds = [users(a, { version: 1 }), users(b, { version: 2 })];
    const read = async () => [await sourceOf(kinds[0], 1), await sourceOf(kinds[1], 1)].join();
    assert.deepEqual([await read(), await read()], ['primary,primary', 'redis,redis']);
    await sql('UPDATE app.users SET visits = 1 WHERE id = 1');
    await a.sync();
    assert.equal(await read(), 'primary,primary');
    assert.throws(() => users(a), /already defined/);
  });

  test('the TTL counts from the load, also on an instance that had the copy from Redis', async (t) => {
    const { instance, users } = await database(t);
    const [a, b] = (await times(2, () => instance())).map((cache) => users(cache, { ttlSeconds: 1.5 }));
    await a.get(1);
    const expired = sleep(1505);
    await sleep(500);
    assert.equal(await sourceOf(b, 1), 'redis');
    await expired;
    assert.equal(await sourceOf(b, 1), 'primary');
  });

  test('keep, drop and unverified', async (t) => {
    const { instance, users, sql } = await database(t);
    const cache = await instance();
    const user = users(cache, { keep: (row) => row !== null });
    assert.deepEqual([await sourceOf(user, 999), await sourceOf(user, 999)], ['primary', 'primary']);
    await user.get(1);
    await sql('UPDATE app.users SET visits = 1 WHERE id = 1');
    await cache.sync();
    const { value, outdated } = await user.unverified(1);
    assert.deepEqual([value.visits, outdated, user.peek(1)], [0, true, undefined]);
    await user.drop(1);
    assert.equal(await user.unverified(1), undefined);
  });

  test('with no Redis it caches in memory, and sync still covers every instance', async (t) => {
    const { instance, distant, users, sql } = await database(t);
    const [a] = await settled(await instance({ redis: undefined }));
    await sql('UPDATE app.users SET visits = 1 WHERE id = 1');
    await a.sync();
    const b = await distant({ redis: '' });
    const user = users(b);
    assert.deepEqual([await sourceOf(user, 1), await sourceOf(user, 1)], ['primary', 'memory']);
    await b.holdPoll();
    await sql('UPDATE app.users SET visits = 2 WHERE id = 1');
    await a.sync();
    assert.deepEqual([(await user.get(1)).visits, a.outcomes], [2, ['confirmed', 'outwaited']]);
  });

  test('memory is bounded in bytes across kinds, and the least recently read goes first', async (t) => {
    const cache = await (await database(t)).instance({ redis: undefined, memoryMb: 0.25 });
    const [first, second] = ['first', 'second'].map((name) =>
      cache.define(name, {}, (bytes, uses) => uses('app.plans') ?? 'x'.repeat(bytes)),
    );
    await first.getMany([1, 2]);
    for (const bytes of range(100, 2000)) await Promise.all([second.get(bytes), first.get(1)]);
    await second.get(300_000);
    const share = cache.status().memoryBytes / 2 ** 18;
    assert.ok(share > 0.9 && share <= 1, `${share} of the budget`);
    const held = [first.peek(1), first.peek(2), second.peek(2000), second.peek(2099), second.peek(300_000)];
    assert.deepEqual(held.map(Boolean), [true, false, false, true, false]);
    for (const kind of [first, second]) kind.close();
    assert.equal(cache.status().memoryBytes, 0);
  });

  test('bytes in Redis that are no copy cost a miss', async (t) => {
    const { instance, users } = await database(t);
    const cache = await instance({ memoryMb: 0 });
    const user = users(cache);
    for (const [id, command, bytes] of [
      [1, 'SET', 'x'],
      [2, 'SET', 'x'.repeat(50)],
      [3, 'APPEND', 'x'],
    ]) {
      await user.get(id);
      assert.equal(await sourceOf(user, id), 'redis');
      await redis[0].cli(command, `shelflife:${cache.status().epoch}:{user:1:${id}}`, bytes);
      assert.equal(await sourceOf(user, id), 'primary');
    }
  });
});

test('getMany keeps the order, and asks Redis once', async (t) => {
  const { instance, users } = await database(t);
  const user = users(await instance({ memoryMb: 0 }));
  const ids = [...range(100).reverse(), 7, 999];
  await user.getMany(ids);
  await user.get(999);
  await redis[0].cli('CONFIG', 'RESETSTAT');
  const found = (await user.getMany(ids)).map((row) => row?.id);
  assert.deepEqual(found, [...ids.slice(0, -1), undefined]);
  assert.deepEqual((await redis[0].cli('INFO', 'commandstats')).match(/(m?get|eval\w*):calls=\d+/g), ['mget:calls=1']);
});
