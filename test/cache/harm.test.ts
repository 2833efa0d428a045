// The user's transactions behave as they would with no cache.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import pg from 'pg';
import { uninstall } from '../../cache/index.ts';
import { range, sourceOf, startServers, TOGETHER, times, until } from './support.ts';

const { database, role, admin } = await startServers({ settings: { wal_level: 'logical' } });
const LOG = 'shelflife.shelflife_log';
const logged = async (sql) => Number((await sql(`SELECT count(*) FROM ${LOG}`))[0].count);

describe("the user's database", TOGETHER, () => {
  for (const level of ['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE']) {
    test(`${level}: writes to different rows of the same pages neither wait nor fail`, async (t) => {
      const { name, instance, sql, session } = await database(t);
      await admin(`ALTER DATABASE ${name} SET default_transaction_isolation = '${level}'`);
      // The foreign key's own reads would make these two conflict when serializable.
      await sql('ALTER TABLE app.tasks DROP CONSTRAINT tasks_project_id_fkey');
      const caches = await times(2, () => instance());
      const projects = await sql("INSERT INTO app.projects (org_id, name) VALUES (1, 'a'), (1, 'b') RETURNING id");
      const writers = await times(2, () => session());
      for (const writer of writers) await writer('SET lock_timeout = 1; BEGIN; SELECT 1');
      // Each goes to the two projects in its own order, with polls between.
      for (const step of [0, 1]) {
        for (const [n, writer] of writers.entries()) {
          await writer("INSERT INTO app.tasks (project_id, title) VALUES ($1, '')", projects[(n + step) % 2].id);
          await writer("INSERT INTO app.projects (org_id, name) VALUES (1, '')");
          await writer('INSERT INTO app.plans VALUES ($1, 1)', `${n} ${step}`);
          await caches[n].sync();
        }
      }
      const held = await sql(
        `SELECT DISTINCT mode FROM pg_locks WHERE pid = ANY ($1)
         AND (locktype = 'advisory' OR relation::regclass::text LIKE 'shelflife.%')`,
        writers.map(({ client }) => client.processID),
      );
      assert.deepEqual(held, [{ mode: 'RowExclusiveLock' }]);
      for (const writer of writers) await writer('COMMIT');
      assert.equal((await sql('SELECT FROM app.tasks')).length, 4);
      assert.deepEqual([...caches[0].logged, ...caches[1].logged], []);
    });
  }

  test('a writer needs no grant on our schema, whatever its search path and replication role', async (t) => {
    const db = await database(t);
    const url = (await role('writer'))(db);
    await db.sql('GRANT USAGE ON SCHEMA app TO writer; GRANT SELECT, UPDATE ON app.users TO writer');
    const cache = await db.instance();
    const user = db.users(cache);
    const [plain, replicating] = [await db.session(url), await db.session(db.superUrl)];
    await plain("SET search_path = ''");
    await replicating('SET session_replication_role = replica');
    for (const [visits, writer] of [plain, replicating].entries()) {
      await user.getMany([1, 2]);
      await writer('UPDATE app.users SET visits = $1 WHERE id = 1', visits + 1);
      await cache.sync();
      assert.deepEqual([(await user.get(1)).visits, await sourceOf(user, 2)], [visits + 1, 'memory']);
    }
  });

  test('installing and removing wait for an open writer without holding up others, and reads stay right', async (t) => {
    const { instance, users, sql, session, url } = await database(t);
    const [open, other] = await times(2, () => session());
    await other("SET lock_timeout = '1s'");
    async function writingUntil(promise) {
      let done = false;
      promise.finally(() => (done = true));
      while (!done) await other('UPDATE app.users SET visits = visits + 1 WHERE id = 2; SELECT pg_sleep(0.01)');
      return promise;
    }
    await open('BEGIN; UPDATE app.users SET visits = 1 WHERE id = 1');
    const cache = await writingUntil(instance());
    const user = users(cache);
    assert.deepEqual([(await user.get(1)).visits, cache.status().leased], [0, false]);
    await open('COMMIT');
    await until('a lease', () => cache.status().leased);
    assert.equal((await user.get(1)).visits, 1);

    await open('BEGIN; UPDATE app.users SET visits = 2 WHERE id = 1');
    const removing = uninstall(url);
    await writingUntil(until('the lease to end', () => cache.status().unsureForMs > 1000));
    await open('COMMIT');
    await removing;
    assert.deepEqual(await sql('SELECT FROM pg_trigger WHERE NOT tgisinternal'), []);
  });

  test('a newly watched column covers a writer that was open, and logged by the old columns', async (t) => {
    const { instance, sql, session } = await database(t);
    await instance();
    const open = await session();
    await open("BEGIN; UPDATE app.users SET name = 'New' WHERE id = 1");
    const cache = await instance({ watch: { 'app.users': ['name'] } });
    const named = cache.define('named', {}, async (name, uses) => {
      uses('app.users', { name });
      return (await sql('SELECT FROM app.users WHERE name = $1', name)).length;
    });
    assert.equal(await named.get('New'), 0);
    await open('COMMIT');
    await cache.sync();
    assert.equal(await named.get('New'), 1);
    await until('a hit', async () => (await sourceOf(named, 'New')) === 'memory');
  });

  for (const damage of [
    `DROP TABLE ${LOG} CASCADE`,
    'DROP TABLE shelflife.shelflife_state',
    'DROP SCHEMA shelflife CASCADE',
    'ALTER SCHEMA shelflife RENAME TO lost',
    `TRUNCATE ${LOG}`,
  ]) {
    test(`after ${damage}, writes go on and show, and the next start mends it`, async (t) => {
      const { instance, users, sql, session } = await database(t);
      const cache = await instance();
      const [user, writer] = [users(cache), await session()];
      for (const [visits, step] of [() => {}, () => writer(damage), instance].entries()) {
        await user.get(1);
        await step();
        await writer('UPDATE app.users SET visits = $1 WHERE id = 1', visits);
        await cache.sync();
        assert.equal((await user.get(1)).visits, visits);
      }
      await until('a hit', async () => (await sourceOf(user, 1)) === 'memory', 10_000);
      await sql('DELETE FROM app.users');
    });
  }

  test('a bulk load logs a bounded number of rows, shows, and leaves other tables cached', async (t) => {
    const { instance, users, session } = await database(t);
    const cache = await instance();
    const [user, writer] = [users(cache), await session()];
    const plans = cache.define('plans', {}, (_key, uses) => uses('app.plans') ?? 0);
    await Promise.all([user.getMany([20_000, 30_000]), plans.get(0)]);
    const load = (from) => `INSERT INTO app.users SELECT n, '' FROM generate_series(${from}, ${from + 9999}) n`;
    await writer(`BEGIN; SAVEPOINT s; ${load(10_001)}; ROLLBACK TO s; ${load(10_001)}; ${load(20_001)}`);
    assert.ok((await logged(writer)) < 2100);
    await writer('COMMIT');
    await cache.sync();
    assert.ok((await user.getMany([20_000, 30_000])).every(Boolean));
    assert.equal(await sourceOf(plans, 0), 'memory');

    await writer('UPDATE app.users SET visits = 1 WHERE id = 20000');
    await cache.sync();
    assert.deepEqual([(await user.get(20_000)).visits, await sourceOf(user, 30_000)], [1, 'memory']);
  });

  test('the log does not show the watched values', async (t) => {
    const { instance, sql } = await database(t);
    await instance({ watch: { 'app.users': ['id', 'name'] } });
    const [{ xid }] = await sql(
      "INSERT INTO app.users VALUES (123456789, 'secret') RETURNING pg_current_xact_id() AS xid",
    );
    const [{ row }] = await sql(`SELECT log::text AS row FROM ${LOG} log WHERE xid = $1`, xid);
    assert.doesNotMatch(row, /123456789|secret/);
  });

  test('a publication of all tables leaves ours out, and a subscriber with a cache sees its rows', async (t) => {
    const [source, target] = await times(2, () => database(t));
    await source.instance();
    await source.superSql('CREATE PUBLICATION everything FOR ALL TABLES');
    assert.deepEqual(await source.sql('SELECT DISTINCT schemaname FROM pg_publication_tables'), [
      { schemaname: 'app' },
    ]);
    await source.superSql("SELECT pg_create_logical_replication_slot('feed', 'pgoutput')");
    const user = target.users(await target.instance());
    await target.superSql(`CREATE SUBSCRIPTION feed CONNECTION ${pg.escapeLiteral(source.superUrl)}
      PUBLICATION everything WITH (create_slot = false, copy_data = false)`);
    for (const change of ['UPDATE app.users SET visits = 1 WHERE id = 1', 'TRUNCATE app.users']) {
      const before = (await user.get(1)).visits;
      await source.sql(change);
      await until(
        'the change',
        async () => (await target.sql('SELECT FROM users WHERE id = 1 AND visits = $1', before)).length === 0,
      );
      await until('the cache', async () => (await user.get(1))?.visits !== before, 1000);
    }
    await target.superSql('DROP SUBSCRIPTION feed');
  });

  test('a read-only primary costs no answer, to an instance that runs or to one that starts', async (t) => {
    const { name, instance, users, session } = await database(t);
    const [running, writer] = [await instance(), await session()];
    await admin(`ALTER DATABASE ${name} SET default_transaction_read_only = on`);
    await admin(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1 AND application_name <> ''",
      name,
    );
    const kinds = [users(running), users(await instance())];
    for (const visits of range(2)) {
      await writer('UPDATE app.users SET visits = $1 WHERE id = 1', visits);
      await running.sync();
      for (const user of kinds) assert.equal((await user.get(1)).visits, visits);
    }
    assert.equal(await sourceOf(kinds[0], 1), 'memory');
  });
});
