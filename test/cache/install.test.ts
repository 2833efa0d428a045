import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { execa } from 'execa';
import pg from 'pg';
import { installSql, uninstall } from '../../cache/index.ts';
import { sourceOf, startServers, TOGETHER, times, until, WATCH } from './support.ts';

const { database, role, psql, programs, redis } = await startServers();
const quoted = pg.escapeIdentifier;

const dump = async ({ superUrl }, ...flags) =>
  (await execa(join(programs, 'pg_dump'), [...flags, superUrl])).stdout.replace(/^\\(un)?restrict .*/gm, '');

/** A write shows, and the next read hits. */
async function assertWorks({ sql }, cache, user) {
  await user.get(1);
  const [{ visits }] = await sql('UPDATE app.users SET visits = visits + 1 WHERE id = 1 RETURNING visits');
  await cache.sync();
  assert.deepEqual([(await user.get(1)).visits, await sourceOf(user, 1)], [visits, 'memory']);
}

describe('installing', TOGETHER, () => {
  test('what is wrong is refused by name before anything changes', async (t) => {
    const db = await database(t);
    await db.sql(`CREATE VIEW names AS SELECT name FROM app.users;
      CREATE TABLE odd (price numeric, at timestamptz, weight float, data jsonb, ids integer[])`);
    const before = await dump(db);
    const unusable = ['price', 'at', 'weight', 'data', 'ids'];
    for (const [options, message] of [
      [{ watch: { ...WATCH, 'app.user': ['id'] } }, /no table "app.user"/],
      [{ watch: { '"app"."users"': ['id'] } }, /with no quotes/],
      [{ watch: { ...WATCH, 'app.tasks': ['projectId'] } }, /no column "projectId". It has .*project_id/],
      [{ watch: { users: [{ by: 'id', columns: ['nmae'] }] } }, /no column "nmae"/],
      [{ watch: { names: ['name'] } }, /not a table/],
      ...unusable.map((by) => [{ watch: { odd: [by] } }, new RegExp(`cannot be picked by odd.${by}`)]),
      [{ watch: { users: 'id' } }, /must be an array/],
      [{ watch: {} }, /watch must name tables/],
      ...[undefined, new URL(db.url).host, new pg.Pool(), new URL(db.url)].map((postgres) => [
        { postgres },
        /postgres must be a URL/,
      ]),
      [{ redis: redis[0].address }, /redis must be a URL/],
      [{ memoryMB: 1 }, /no option "memoryMB"/],
      [{ name: 'a b' }, /name must be/],
    ])
      await assert.rejects(db.instance(options), message);
    assert.equal(await dump(db), before);
  });

  test('five instances start at once, beside tables with names like ours', async (t) => {
    const db = await database(t);
    await db.sql('CREATE TABLE schemaversion (v integer); CREATE TABLE log (v integer); CREATE TABLE state ()');
    const caches = await times(5, () => db.instance());
    await assertWorks(db, caches[0], db.users(caches[4]));
  });

  test('a second start takes no lock, and keeps the copies', async (t) => {
    const db = await database(t);
    await db.users(await db.instance()).get(1);
    await (await db.session())('BEGIN; LOCK app.users');
    assert.equal(await sourceOf(db.users(await db.instance()), 1), 'redis');
  });

  test('installSql installs what connect would, any number of times', async (t) => {
    const [scripted, connected] = await times(2, () => database(t));
    await execa(...psql(scripted.url), { input: installSql(WATCH) });
    await scripted.sql(`BEGIN; ${installSql(WATCH)} COMMIT`);
    await connected.instance();
    const shapes = await Promise.all([scripted, connected].map((db) => dump(db, '--schema-only')));
    assert.deepEqual(...shapes.map((text) => text.split('\n').filter((line) => line.startsWith('CREATE'))));
    const cache = await scripted.instance();
    await assertWorks(scripted, cache, scripted.users(cache));
    await assert.rejects(scripted.sql(installSql({ users: ['nope'] })), /lacks one of the columns/);
  });

  test('a role that owns nothing is told what to ask for, and then works', async (t) => {
    const db = await database(t);
    const postgres = (await role('web'))(db);
    await db.sql('GRANT USAGE ON SCHEMA app TO web; GRANT SELECT ON ALL TABLES IN SCHEMA app TO web');
    const advice = () => db.instance({ postgres }).then(assert.fail, ({ message }) => message);
    assert.match(await advice(), /installSql/);
    await db.sql(installSql(WATCH));
    assert.match(await advice(), /installSql\(watch, { role }\)/);
    await db.sql(installSql(WATCH, { role: 'web' }));
    const cache = await db.instance({ postgres });
    const user = db.users(cache);
    await assertWorks(db, cache, user);
    await db.sql('TRUNCATE app.users');
    await cache.sync();
    assert.deepEqual([await user.get(1), cache.logged], [null, []]);
    await assert.rejects(db.instance({ postgres, watch: { 'app.users': ['name'] } }), /installSql/);
  });

  test("no role can run its own code through the library's functions", async (t) => {
    const db = await database(t);
    await db.instance();
    const guest = await db.session((await role('guest'))(db));
    await db.sql('GRANT USAGE ON SCHEMA shelflife TO guest');
    await assert.rejects(guest("SELECT shelflife.shelflife_beat('', true, '{}')"), { code: '42501' });
    const unpinned = await db.sql(`SELECT proname FROM pg_proc WHERE prosecdef
      AND 'search_path=pg_catalog, pg_temp' <> ALL (coalesce(proconfig, '{}'))`);
    assert.deepEqual(unpinned, []);

    const [{ handler }] = await db.sql(
      "SELECT tgfoid::regproc AS handler FROM pg_trigger WHERE tgrelid = 'app.users'::regclass",
    );
    const notices = [];
    guest.client.on('notice', ({ message }) => notices.push(message));
    await guest(`CREATE TYPE pg_temp.own AS ENUM ('a');
      CREATE FUNCTION pg_temp.spell(pg_temp.own) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '%', current_user; RETURN ''; END $$;
      CREATE CAST (pg_temp.own AS text) WITH FUNCTION pg_temp.spell;
      CREATE TEMP TABLE mine (id pg_temp.own, name text);
      CREATE TRIGGER borrowed AFTER INSERT ON mine FOR EACH ROW EXECUTE FUNCTION ${handler}();
      INSERT INTO mine VALUES ('a')`);
    assert.deepEqual(notices, []);
  });

  for (const schema of [undefined, 'public']) {
    test(`two names keep two services apart, in ${schema ?? 'their own schemas'}`, async (t) => {
      const db = await database(t);
      const caches = [await db.instance({ name: 'web', schema }), await db.instance({ name: 'Jobs-2', schema })];
      const users = caches.map((cache) => db.users(cache));
      assert.deepEqual([await sourceOf(users[0], 1), await sourceOf(users[1], 1)], ['primary', 'primary']);
      await caches[0].lock('x', () => caches[1].lock('x', () => {}, { waitMs: 0 }));
      for (const cache of caches) {
        const plans = cache.define('plans', {}, (_key, uses) => uses('app.plans') ?? db.sql('TABLE app.plans'));
        const { length } = await plans.get(0);
        await db.sql('INSERT INTO app.plans VALUES ($1, 1)', length);
        await cache.sync();
        assert.equal((await plans.get(0)).length, length + 1);
      }
      await uninstall(db.url, { name: 'web', schema });
      await assertWorks(db, caches[1], users[1]);
    });
  }

  test('uninstall leaves no trace, and a running instance goes on answering', async (t) => {
    const db = await database(t);
    await db.sql(`CREATE TABLE parts (id integer) PARTITION BY HASH (id);
      CREATE TABLE part PARTITION OF parts FOR VALUES WITH (MODULUS 1, REMAINDER 0)`);
    const before = await dump(db, '--schema-only');
    const cache = await db.instance();
    await db.instance({ name: 'other', schema: 'app', watch: { parts: ['id'] } });
    const user = db.users(cache);
    await user.get(1);
    await uninstall(db.url);
    await uninstall(db.url);
    await db.sql('UPDATE app.users SET visits = 1');
    await cache.sync();
    assert.equal((await user.get(1)).visits, 1);
    assert.equal(await dump(db, '--schema-only'), before);

    await db.instance();
    await until('a lease', () => cache.status().leased);
    await assertWorks(db, cache, user);
  });

  test('a dump restores, takes writes with no instance running, and shares no copy with its source', async (t) => {
    const [source, restored] = [await database(t), await database(t, { template: 'template0' })];
    await source.users(await source.instance()).get(1);
    await execa(...psql(restored.superUrl), { input: await dump(source) });
    await restored.sql('UPDATE app.users SET visits = 7 WHERE id = 2');
    const cache = await restored.instance();
    const user = restored.users(cache);
    assert.equal(await sourceOf(user, 1), 'primary');
    await assertWorks(restored, cache, user);
    assert.deepEqual(cache.logged, []);
  });

  test('odd names work as schema, table, column and key', async (t) => {
    const db = await database(t);
    const names = [
      'Caps',
      'a b',
      'a"b',
      "a'b",
      '%s %1$I',
      '$$',
      '$watch$',
      'a\\b',
      'größe 名',
      'order',
      '{a,b}',
      'tags',
    ];
    const tables = [...names, '__proto__', 'x'.repeat(63)].map((name) => ({
      name,
      given: `${name}.${name}`,
      table: `${quoted(name)}.${quoted(name)}`,
      column: quoted(name),
    }));
    for (const { table, column } of tables)
      await db.sql(`CREATE SCHEMA ${column}; CREATE TABLE ${table} (${column} text, "n.n" integer)`);
    const watch = Object.fromEntries(tables.map(({ given, name }) => [given, [{ by: name, columns: ['n.n'] }]]));
    await db.sql(installSql(watch, { schema: 'Größe 1.0' }));
    const cache = await db.instance({ watch, schema: 'Größe 1.0' });
    for (const { name, given, table, column } of tables) {
      const count = cache.define(name, {}, async (key, uses) => {
        uses(given, { [name]: key }, ['n.n']);
        return (await db.sql(`SELECT FROM ${table} WHERE ${column} = $1`, key)).length;
      });
      await count.getMany([name, 'other']);
      await db.sql(`INSERT INTO ${table} VALUES ($1, 1)`, name);
      await cache.sync();
      assert.deepEqual([await count.get(name), await sourceOf(count, 'other')], [1, 'memory'], name);
    }
    assert.deepEqual(cache.logged, []);
    await uninstall(db.url);
    assert.doesNotMatch(await dump(db, '--schema-only'), /shelflife_|Größe 1/);
  });
});
