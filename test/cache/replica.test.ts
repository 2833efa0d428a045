import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startServers, until, withParts } from './support.ts';

const { database, postgres, admin } = await startServers();
await postgres.replica.child.start();

async function replicated(t) {
  const db = await database(t);
  const url = withParts(postgres.replica.apiUrl, { pathname: db.name });
  const control = await db.session(postgres.replica.adminUrl);
  async function caughtUp() {
    const [{ lsn }] = await admin('SELECT pg_current_wal_lsn() AS lsn');
    await until('replay', async () => (await control('SELECT WHERE pg_last_wal_replay_lsn() >= $1', lsn)).length);
  }
  await caughtUp();
  const servers = { primary: db.sql, replica: await db.session(url) };
  const link = await db.proxy(url);

  async function start() {
    const cache = await db.instance({ replica: link.url });
    const user = cache.define('user', { replica: true }, async (id, uses, server) => {
      uses('app.users', { id });
      return (await servers[server]('SELECT visits FROM users WHERE id = $1', id))[0].visits;
    });
    const read = (id) => user.read(id).then(({ value, source }) => `${value} ${source}`);
    return { cache, user, read };
  }
  async function pause() {
    db.later(() => control('SELECT pg_wal_replay_resume()'));
    await control('SELECT pg_wal_replay_pause()');
    await until(
      'the pause',
      async () => (await control("SELECT WHERE pg_get_wal_replay_pause_state() = 'paused'")).length,
    );
    return () => control('SELECT pg_wal_replay_resume()');
  }
  const inUse = ({ user, read }) =>
    until('the replica', () => user.drop(9).then(async () => (await read(9)) === '0 replica'));
  return { ...db, replicaUrl: url, link, start, pause, inUse };
}

test('a replica that lags serves the rows that have not changed, and no others', async (t) => {
  const { sql, session, start, pause, inUse } = await replicated(t);
  const a = await start();
  // A standby's own snapshot would count this transaction as ended.
  const slow = await session();
  await slow('BEGIN; UPDATE users SET visits = 1 WHERE id = 3');
  await sql('UPDATE users SET visits = 1 WHERE id = 4');
  await inUse(a);
  const resume = await pause();
  await sql('UPDATE users SET visits = 1 WHERE id = 1');
  await slow('COMMIT');
  await a.cache.sync();
  assert.deepEqual([await a.read(1), await a.read(2), await a.read(3)], ['1 primary', '0 replica', '1 primary']);
  await resume();
  await until('the replica', () => a.user.drop(1).then(async () => (await a.read(1)) === '1 replica'));
});

test('a commit that has not reached the disk is not taken for replayed', async (t) => {
  const { session, start, inUse } = await replicated(t);
  const a = await start();
  await inUse(a);
  const writer = await session();
  await writer('SET synchronous_commit = off');
  for (let visits = 1; visits <= 20; visits++) {
    await writer('UPDATE users SET visits = $1 WHERE id = 1', visits);
    await a.cache.sync();
    assert.equal(await a.user.get(1), visits);
  }
});

test("a replica that is away, or a role that may not read the primary's position, costs no answer", async (t) => {
  const { superSql, link, start, inUse } = await replicated(t);
  const a = await start();
  await inUse(a);
  link.silence();
  assert.deepEqual([await a.read(1), await a.read(2)], ['0 primary', '0 primary']);
  link.restore();
  await inUse(a);

  await a.cache.close();
  await superSql('REVOKE EXECUTE ON FUNCTION pg_current_wal_insert_lsn FROM PUBLIC');
  const b = await start();
  assert.deepEqual([await b.read(3), await b.read(3)], ['0 primary', '0 memory']);
});

test('a standby is refused as the primary', async (t) => {
  const { instance, start, inUse, replicaUrl } = await replicated(t);
  await assert.rejects(instance({ postgres: replicaUrl }), /postgres must be the primary/);
  await inUse(await start());
  await assert.rejects(instance({ postgres: replicaUrl }), /postgres must be the primary/);
});
