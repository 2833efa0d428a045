import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../../services/lab/src/until.ts';
import { startLibraryServers } from '../support/library.ts';
import { times } from '../support/servers.ts';

const { instance, users, sql } = await startLibraryServers();
const sourceOf = async (kind, key) => (await kind.read(key)).source;

test('a value is loaded once, and then comes from memory here and from Redis elsewhere', async () => {
  const [a, b] = (await times(2, () => instance())).map((cache) => users(cache));
  assert.deepEqual([await sourceOf(a, 1), await sourceOf(a, 1), await sourceOf(b, 1)], ['primary', 'memory', 'redis']);
  assert.deepEqual(await b.get(1), { id: 1, name: 'User 1', visits: 0 });
});

test('after sync, every instance shows the write, and other keys still hit', async () => {
  const caches = await times(2, () => instance());
  const [a, b] = caches.map((cache) => users(cache));
  await b.get(3);
  for (let visits = 1; visits <= 100; visits++) {
    await sql('UPDATE app.users SET visits = $1 WHERE id = 2', visits);
    await caches[0].sync();
    assert.deepEqual([(await b.get(2)).visits, (await a.get(2)).visits], [visits, visits]);
  }
  assert.deepEqual([await sourceOf(b, 3), a.loads + b.loads], ['memory', 101]);
  assert.deepEqual(
    caches.flatMap(({ logged }) => logged),
    [],
  );
});

test('a write with no sync shows within a second', async () => {
  const a = users(await instance());
  assert.equal(await a.get(5000), null);
  await sql("INSERT INTO app.users VALUES (5000, 'New')");
  await until('the new row', () => a.get(5000), 1000);
});

test('getMany keeps the order, and a restarted instance keeps its hits', async () => {
  const ids = Array.from({ length: 100 }, (_, n) => 200 - n);
  const first = await instance();
  await sql('UPDATE app.users SET visits = 1 WHERE id = ANY ($1)', ids);
  await first.sync();
  await users(first).getMany(ids);
  await first.close();
  await sql('UPDATE app.users SET visits = 2 WHERE id = 200');

  const second = users(await instance());
  const found = await second.getMany(ids);
  assert.deepEqual(
    found.map(({ id, visits }) => [id, visits]),
    ids.map((id) => [id, id === 200 ? 2 : 1]),
  );
  assert.equal(second.loads, 1);
});
