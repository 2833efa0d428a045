import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ring } from '../../cache/index.ts';
import { range, sourceOf, startServers, until } from './support.ts';

const { database, redis } = await startServers({ redisNodes: 3 });

test('the ring is even, and a fourth node takes a quarter, from the others only', () => {
  const ringOf = (count) => ring(new Map(range(count, 0).map((n) => [`node${n}`, n])));
  const keys = range(30_000).map(String);
  for (const count of range(7, 2)) {
    const held = Array(count).fill(0);
    for (const node of keys.map(ringOf(count))) held[node]++;
    assert.ok(Math.max(...held) <= (1.1 * keys.length) / count, `${count} nodes: ${held}`);
  }
  const [before, after] = [ringOf(3), ringOf(4)];
  const moved = keys.filter((key) => before(key) !== after(key)).map(after);
  assert.deepEqual(new Set(moved), new Set([3]));
  assert.ok(Math.abs(moved.length / keys.length - 0.25) < 0.03);
});

test('a dead node costs only its share, and returns with old data that is not served', async (t) => {
  const { instance, users, proxy, sql } = await database(t);
  const link = await proxy(redis[2].url);
  const options = { redis: [redis[0].url, redis[1].url, link.url], memoryMb: 0 };
  const first = await instance(options);
  const user = users(first);
  const ids = range(90);
  const missed = async () => {
    const sources = await Promise.all(ids.map((id) => sourceOf(user, id)));
    return ids.filter((_, n) => sources[n] !== 'redis');
  };
  await missed();
  assert.deepEqual(await missed(), []);

  link.cut();
  const lost = await missed();
  assert.equal(lost.length, Number(await redis[2].cli('DBSIZE')));
  assert.ok(lost.length > 15 && lost.length < 45);
  await sql('UPDATE users SET visits = 1 WHERE id = ANY ($1)', lost);
  for (const id of lost) await first.lock(id, () => {});
  await first.close();

  link.restore();
  const second = await instance(options);
  await until('the node', () => second.status().redis.every(Boolean));
  assert.deepEqual(
    (await users(second).getMany(ids)).filter(({ visits }) => visits === 1).map(({ id }) => id),
    lost,
  );
});
