// Ticks compare only within one history of one database.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sourceOf, startServers, times, until } from './support.ts';

const { database, admin, postgres } = await startServers({ settings: { max_prepared_transactions: 2 } });

/** Killing a backend makes Postgres recover from a crash with no new postmaster. */
async function crash({ session }, cache) {
  const { epoch } = cache.status();
  process.kill((await session()).client.processID, 'SIGKILL');
  await until('a new epoch', () => cache.status().epoch !== epoch && cache.status().leased);
}

test('after a crash that takes transaction ids back, a write shows on every instance', async (t) => {
  const db = await database(t);
  const caches = await times(2, () => db.instance());
  const kinds = caches.map((cache) => db.users(cache));
  await db.sql('DO $$ BEGIN FOR n IN 1..500 LOOP PERFORM pg_current_xact_id(); ROLLBACK; END LOOP; END $$');
  await caches[0].sync();
  for (const user of kinds) await user.get(1);
  await crash(db, caches[0]);
  await db.sql('UPDATE users SET visits = 1 WHERE id = 1');
  for (const user of kinds) await until('the write', async () => (await user.get(1)).visits === 1, 1000);
  await until('a hit', async () => (await sourceOf(kinds[1], 1)) === 'memory');
});

test('a prepared transaction shows when it commits, also after a crash has emptied the log', async (t) => {
  const db = await database(t);
  const cache = await db.instance();
  const user = db.users(cache);
  for (const [before, between] of [() => cache.sync(), () => crash(db, cache)].entries()) {
    await db.sql("BEGIN; UPDATE users SET visits = visits + 1 WHERE id = 1; PREPARE TRANSACTION 'p'");
    await between();
    assert.equal((await user.get(1)).visits, before);
    await db.sql("COMMIT PREPARED 'p'");
    await cache.sync();
    assert.equal((await user.get(1)).visits, before + 1);
  }
});

test('a load that began before a restart is not kept after it', async (t) => {
  const db = await database(t);
  const cache = await db.instance();
  const user = db.users(cache);
  const held = user.holdNextLoad();
  const early = user.read(1);
  await held.reached;
  const { epoch } = cache.status();
  await db.sql('UPDATE users SET visits = 1 WHERE id = 1');
  await postgres.primary.child.stop();
  await postgres.primary.child.start();
  await until('a new epoch', () => cache.status().epoch !== epoch && cache.status().leased);
  held.open();
  assert.deepEqual([(await early).epoch, (await user.get(1)).visits], [epoch, 1]);
});

test('a database and its clone share no copy, announcement or lock in one Redis', async (t) => {
  const prod = await database(t);
  await (await prod.instance()).close();
  await admin('SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1', prod.name);
  const staging = await database(t, { template: prod.name });
  await staging.sql("UPDATE users SET name = 'Staging'");
  const caches = [await staging.instance(), await staging.instance(), await prod.instance()];
  const [staged, real] = [staging.users(caches[0]), prod.users(caches[2])];
  assert.deepEqual([(await staged.get(1)).name, (await real.get(1)).name], ['Staging', 'User 1']);
  await staging.sql('UPDATE users SET visits = 1 WHERE id = 1');
  await caches[0].sync();
  assert.equal(await sourceOf(real, 1), 'memory');
  await caches[0].lock('x', () => caches[2].lock('x', () => {}, { waitMs: 0 }));
});
