// The log, the history and the floors are bounded. Forgetting may cost a miss, and never a stale read.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { range, settled, sourceOf, startServers, TOGETHER, until } from './support.ts';

const { database } = await startServers();
const IDS = range(100);

const visitsOf = async (user, ids) => (await user.getMany(ids)).map((row) => row?.visits);
const pruned = (sql) =>
  until('an empty log', async () => (await sql('SELECT FROM shelflife.shelflife_log LIMIT 1')).length === 0, 60_000);

/** Inserts users in transactions that are small enough to log every row. */
const insertMany = (sql, from, thousands) =>
  sql(`DO $$ BEGIN FOR n IN 0..${thousands - 1} LOOP
    INSERT INTO users SELECT ${from} + n * 1000 + i, '' FROM generate_series(0, 999) i; COMMIT; END LOOP; END $$`);

describe('forgetting', TOGETHER, () => {
  test('the log empties, and an instance that slept through that, or starts after it, loses only what changed', async (t) => {
    const { instance, distant, users, sql, session } = await database(t);
    const [a, b] = [await instance(), await distant()];
    const slow = await session();
    await slow('BEGIN; UPDATE users SET visits = 1 WHERE id = 3');
    const user = users(b);
    await user.getMany(IDS);
    b.link.cut();
    await sql('UPDATE users SET visits = 1 WHERE id = 1');
    await pruned(sql);
    await slow('COMMIT');
    await a.sync();
    const started = users(await instance());
    assert.deepEqual([await visitsOf(started, [1, 2, 3]), started.loads], [[1, 0, 1], 2]);
    b.link.restore();
    await until('a lease', () => b.status().leased);
    assert.deepEqual(
      IDS.filter((id) => !user.peek(id)),
      [1, 3],
    );
  });

  for (const how of ['after the old one has closed', 'beside the old one']) {
    test(`an instance that starts ${how} keeps the hits in Redis`, async (t) => {
      const { instance, users, sql } = await database(t);
      const first = await instance();
      await sql('UPDATE users SET visits = 1');
      await first.sync();
      await users(first).getMany(IDS);
      if (how.startsWith('after')) await first.close();
      await sql('UPDATE users SET visits = 2 WHERE id = 100');
      const user = users(await instance());
      assert.deepEqual([await visitsOf(user, IDS), user.loads], [[...Array(99).fill(1), 2], 1]);
    });
  }

  test('more changes than one poll takes are seen, by a peer and by an instance that starts', async (t) => {
    const { instance, distant, users, sql } = await database(t, { watch: { 'app.users': ['id'] } });
    const [a] = await settled(await distant());
    const user = users(a);
    const ids = [1000, 51_999];
    await user.getMany(ids);
    a.link.cut();
    await insertMany(sql, 1000, 51);
    assert.deepEqual(await visitsOf(users(await instance(), { keep: () => false }), ids), [0, 0]);
    a.link.restore();
    await until('a lease', () => a.status().leased);
    assert.deepEqual(await visitsOf(user, ids), [0, 0]);
    assert.equal(await sourceOf(user, 1000), 'memory');
    await pruned(sql);
  });

  test('pruning does not read again the dead rows that an old snapshot keeps', async (t) => {
    const { instance, sql, session } = await database(t, { watch: { 'app.users': ['id'] } });
    const cache = await instance();
    await (await session())('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    await insertMany(sql, 1000, 5);
    await pruned(sql);
    // A connection reports what it has read when it ends. An instance prunes as it closes.
    async function readAfterClosing({ close }) {
      await close();
      const polling = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name <> ''";
      await until('its connection to end', async () => (await sql(polling)).length === 0);
      return (await sql("SELECT idx_tup_read FROM pg_stat_user_indexes WHERE relname = 'shelflife_log'"))[0]
        .idx_tup_read;
    }
    const before = await readAfterClosing(cache);
    const read = (await readAfterClosing(await instance())) - before;
    assert.ok(read < 5000, `${read} index entries`);
  });

  test('a change whose floor has been pushed out, here and in the history, still outdates its copy', async (t) => {
    // Eight rules make eight tags of a row, so 30,000 rows are more than either remembers.
    const columns = ['name', 'visits', ...range(5).map((n) => `c${n}`)];
    const watch = { 'app.users': ['id', ...columns.map((column) => ({ by: 'id', columns: [column] }))] };
    const { instance, users, sql } = await database(t, { watch });
    await sql(`ALTER TABLE users ${columns.slice(2).map((column) => `ADD ${column} integer`)}`);
    const cache = await instance();
    const user = users(cache);
    await user.getMany([1, 2]);
    await sql('UPDATE users SET visits = 1 WHERE id <= 2');
    for (const from of [10_000, 20_000, 30_000]) {
      await insertMany(sql, from, 10);
      await cache.sync();
      await (await instance()).close();
    }
    assert.equal((await user.get(1)).visits, 1);
    const [{ kept }] = await sql('SELECT sum(cardinality(tags))::int AS kept FROM shelflife.shelflife_history');
    assert.ok(kept < 200_000, `${kept} tags`);
    assert.equal((await users(await instance()).get(2)).visits, 1);
  });
});
