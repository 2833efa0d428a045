// The user's migrations go on working, and whatever they do to the rows shows.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServers, TOGETHER, until } from './support.ts';

const { database } = await startServers();

const ROWS = "INSERT INTO t VALUES (1, 10, 'ok'), (2, 20, 'ok'), (101, 30, 'ok')";
const COLUMNS = '(id integer, price integer, mood mood, note text)';
const TYPES = "CREATE TYPE mood AS ENUM ('ok', 'sad');";
const PLAIN = `${TYPES} CREATE TABLE t ${COLUMNS}; ${ROWS}`;
const PARTITIONED = `${TYPES} CREATE TABLE t ${COLUMNS} PARTITION BY RANGE (id);
  CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100) PARTITION BY HASH (id);
  CREATE TABLE leaf PARTITION OF low FOR VALUES WITH (MODULUS 1, REMAINDER 0);
  CREATE TABLE high PARTITION OF t FOR VALUES FROM (100) TO (200); ${ROWS}`;
const INHERITED = `${PLAIN}; CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (1, 11)`;
const WRITE = 'UPDATE t SET price = price + 1';
const successor = (options = '') => `CREATE TABLE next (LIKE t) ${options};`;
const SWAP = 'ALTER TABLE t RENAME TO old; ALTER TABLE next RENAME TO t;';
const IDS = [1, 2, 101, 201];

/** Each case is a table and the steps that are taken on it. */
const CASES = {
  'a column is added': [PLAIN, 'ALTER TABLE t ADD x float DEFAULT random()'],
  'a column is dropped, renamed, or rewritten': [
    PLAIN,
    'ALTER TABLE t DROP note',
    'ALTER TABLE t RENAME mood TO temper',
    'ALTER TABLE t ALTER price TYPE bigint USING price * 2',
  ],
  'the watched column is widened': [PLAIN, 'ALTER TABLE t ALTER id TYPE bigint'],
  'the watched column is renamed or retyped, and back': [
    PLAIN,
    'ALTER TABLE t RENAME id TO code',
    'ALTER TABLE t RENAME code TO id',
    'ALTER TABLE t ALTER id TYPE numeric(9, 2)',
    'ALTER TABLE t ALTER id TYPE integer',
  ],
  'the watched column is replaced': [
    PLAIN,
    'ALTER TABLE t ADD code integer; UPDATE t SET code = id + 100',
    'ALTER TABLE t DROP id',
    'ALTER TABLE t RENAME code TO id',
  ],
  'a label of an enum is renamed': [PLAIN, "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'"],
  'a label of an enum in an array is renamed': [
    `${PLAIN}; ALTER TABLE t ALTER mood TYPE mood[] USING ARRAY[mood]`,
    "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'",
  ],
  'a label of an enum in a domain is renamed': [
    `${PLAIN}; CREATE DOMAIN temper AS mood; ALTER TABLE t ALTER mood TYPE temper`,
    "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'",
  ],
  'the table is truncated, or rewritten in place': [PLAIN, 'VACUUM FULL t', 'TRUNCATE t', ROWS],
  'the table is dropped and made again': [PLAIN, `DROP TABLE t; CREATE TABLE t ${COLUMNS}`, ROWS],
  'the table is made again further along the search path': [
    PLAIN,
    `DROP TABLE t; CREATE TABLE app.t ${COLUMNS}; ${ROWS}`,
    'ALTER TABLE t SET SCHEMA public',
  ],
  'the table is swapped': [PLAIN, `${successor()} INSERT INTO next VALUES (1, 99); ${SWAP}`, 'DROP TABLE old'],
  'the schema is swapped': [
    PLAIN,
    'CREATE SCHEMA next; CREATE TABLE next.t (LIKE t); INSERT INTO next.t VALUES (2, 99)',
    'ALTER SCHEMA public RENAME TO old; ALTER SCHEMA next RENAME TO public',
  ],
  'the table is a view for a while': [
    PLAIN,
    'ALTER TABLE t RENAME TO real; CREATE VIEW t AS SELECT * FROM real',
    'DROP VIEW t; ALTER TABLE real RENAME TO t',
  ],
  'the table becomes a partition of its successor': [
    PLAIN,
    `${successor('PARTITION BY RANGE (id)')} ${SWAP} ALTER TABLE t ATTACH PARTITION old DEFAULT`,
  ],
  'triggers are disabled, within a transaction and for longer': [
    PLAIN,
    `ALTER TABLE t DISABLE TRIGGER USER; ${WRITE}; ALTER TABLE t ENABLE TRIGGER USER`,
    'ALTER TABLE t DISABLE TRIGGER USER',
    'ALTER TABLE t ENABLE TRIGGER USER',
  ],
  'a partition is truncated, detached, attached or dropped': [
    PARTITIONED,
    'TRUNCATE leaf',
    'ALTER TABLE t DETACH PARTITION high CONCURRENTLY',
    'ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (100) TO (200)',
    'CREATE TABLE top (LIKE t); INSERT INTO top VALUES (201, 5); ALTER TABLE t ATTACH PARTITION top DEFAULT',
    'DROP TABLE high',
  ],
  'a partition is written directly, a row moves, or one partition loses its trigger': [
    PARTITIONED,
    'UPDATE leaf SET price = 0',
    'UPDATE t SET id = 101 WHERE id = 1',
    'ALTER TABLE high DISABLE TRIGGER USER',
    'ALTER TABLE high ENABLE TRIGGER USER',
  ],
  'children come and go': [
    INHERITED,
    'UPDATE child SET price = 0',
    'CREATE TABLE grandchild () INHERITS (child); INSERT INTO grandchild VALUES (2, 22)',
    'TRUNCATE ONLY child',
    'ALTER TABLE grandchild NO INHERIT child',
    'ALTER TABLE grandchild INHERIT t',
  ],
};

async function watched(t, table) {
  const db = await database(t, { watch: { t: ['id'] } });
  await db.sql(table);
  const load = async (id) =>
    (await db.sql("SELECT to_jsonb(t)::text AS row FROM t WHERE (to_jsonb(t) -> 'id')::numeric = $1 ORDER BY 1", id))
      .map(({ row }) => row)
      .join();
  const rowsIn = (cache) => cache.define('rows', {}, (id, uses) => uses('t', { id }) ?? load(id));
  const isRight = async (rows, step) =>
    assert.deepEqual(await rows.getMany(IDS), await Promise.all(IDS.map(load)), `after ${step}`);
  return { ...db, rowsIn, isRight };
}

describe('migrations', TOGETHER, () => {
  for (const [name, [table, ...steps]] of Object.entries(CASES)) {
    test(name, async (t) => {
      const { instance, session, rowsIn, isRight } = await watched(t, table);
      const cache = await instance();
      const rows = rowsIn(cache);
      // One connection throughout, as in a pool: it has planned the trigger for the old shape.
      const writer = await session();
      for (const step of [WRITE, ...steps.flatMap((each) => [each, WRITE])]) {
        await writer(step);
        await cache.sync();
        await isRight(rows, step);
      }
      await until(
        'a write to one row to leave the others cached',
        async () => {
          await rows.get(2);
          await writer('INSERT INTO t (id) VALUES (1)');
          await cache.sync();
          return rows.peek(2) && !rows.peek(1);
        },
        10_000,
      );
    });
  }

  test('a change that fires no trigger shows with no sync, on every instance', async (t) => {
    const { instance, sql, rowsIn, isRight } = await watched(t, PLAIN);
    const kinds = [rowsIn(await instance()), rowsIn(await instance())];
    for (const rows of kinds) await isRight(rows, 'the start');
    await sql('TRUNCATE t');
    await sleep(1000);
    for (const rows of kinds) await isRight(rows, 'TRUNCATE');
  });

  test('a change that fires no trigger while no instance runs outdates the copies in Redis', async (t) => {
    const { instance, sql, rowsIn, isRight } = await watched(t, PLAIN);
    for (const step of ['ANALYZE t', 'ALTER TABLE t ALTER price TYPE bigint USING price * 2', 'TRUNCATE t']) {
      await sql(step);
      const cache = await instance();
      await isRight(rowsIn(cache), step);
      await cache.close();
    }
  });

  test('a load whose snapshot predates a rewrite sees an empty table, and that is not served again', async (t) => {
    const { instance, sql, session } = await watched(t, PLAIN);
    const cache = await instance();
    const [migrator, reader] = [await session(), await session()];
    const count = cache.define('count', {}, async (_key, uses) => {
      uses('t');
      await reader('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
      return (await reader('SELECT FROM t').finally(() => reader('COMMIT'))).length;
    });
    await migrator('BEGIN; ALTER TABLE t ADD x float DEFAULT random()');
    const early = count.get(0);
    const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";
    await until('the load to wait', async () => (await sql(waiting)).length);
    await cache.sync();
    assert.ok(cache.status().leased, 'polls do not wait for the table');
    await migrator('COMMIT');
    await early;
    await cache.sync();
    assert.equal(await count.get(0), 3);
  });

  test("a trigger that one version of a service puts back has the other version's columns too", async (t) => {
    const { instance, distant, sql } = await watched(t, PLAIN);
    await instance();
    const other = await distant({ watch: { t: ['price'] } });
    const priced = other.define('priced', {}, async (price, uses) => {
      uses('t', { price });
      return (await sql('SELECT FROM t WHERE price = $1', price)).length;
    });
    const trigger = async () => (await sql("SELECT tgfoid::regproc FROM pg_trigger WHERE tgrelid = 't'::regclass"))[0];
    const release = await other.holdPoll();
    await sql(`DROP FUNCTION ${(await trigger()).tgfoid} CASCADE`);
    await until('the trigger', trigger);
    release();
    await other.sync();
    assert.equal(await priced.get(10), 1);
    await sql(WRITE);
    await other.sync();
    assert.equal(await priced.get(10), 0);
  });

  test('sync(xid) covers a table whose trigger is disabled', async (t) => {
    const { instance, sql, session, rowsIn, isRight } = await watched(t, PLAIN);
    const cache = await instance({ watch: { t: ['id'], 'app.users': ['id'] } });
    const [rows, writer] = [rowsIn(cache), await session()];
    await sql('ALTER TABLE t DISABLE TRIGGER USER');
    await cache.sync();
    for (let round = 0; round < 5; round++) {
      await isRight(rows, 'the write');
      const [{ xid }] = await writer(`${WRITE}; UPDATE app.users SET visits = 1; SELECT pg_current_xact_id() AS xid`);
      const poll = cache.poll();
      poll.finish((await writer.client.query(poll.statement)).rows);
      await cache.sync(xid);
    }
    assert.match(JSON.stringify(cache.logged), /public\.t: the trigger is missing or disabled/);
  });
});
