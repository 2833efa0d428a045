// What a loader says with uses(), what it takes on from other kinds, and what it may return.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Redis } from 'ioredis';
import { range, settled, sourceOf, startServers, TOGETHER, times, until, withParts } from './support.ts';

const { database, redis } = await startServers();

describe('uses', TOGETHER, () => {
  test('a page and a list on one table are outdated by their own rows, old and new, and by no others', async (t) => {
    const { instance, sql } = await database(t);
    const [one, two] = (await sql("INSERT INTO projects (org_id, name) VALUES (1, ''), (2, '') RETURNING id")).map(
      ({ id }) => id,
    );
    const cache = await instance();
    const kinds = Object.entries({
      page: [
        ['app.projects', { id: one }],
        ['app.tasks', { project_id: one }],
      ],
      list1: [['app.projects', { org_id: 1 }]],
      list3: [['app.projects', { org_id: 3 }]],
      nothing: [
        ['app.projects', { org_id: null }],
        ['app.users', { id: [] }],
      ],
      members: [['app.users', { id: [1, 2, null] }]],
      names: [['app.users', { id: [1, 2] }, ['name']]],
      many: [['app.users', { id: range(10_001, 1000) }]],
      plans: [['app.plans']],
    }).map(([name, used]) => [name, cache.define(name, {}, (_key, uses) => used.map((use) => uses(...use)).length)]);

    for (const [write, outdated] of [
      [`UPDATE projects SET name = 'x' WHERE id = '${one}'`, 'page list1'],
      [`UPDATE projects SET org_id = NULL WHERE id = '${two}'`, ''],
      [`UPDATE projects SET org_id = 3 WHERE id = '${one}'`, 'page list1 list3'],
      [`INSERT INTO tasks (project_id, title) VALUES ('${one}', '')`, 'page'],
      [`UPDATE tasks SET project_id = '${two}'`, 'page'],
      ['DELETE FROM tasks', ''],
      ['UPDATE users SET visits = 1 WHERE id = 2', 'members many'],
      ["UPDATE users SET name = 'x' WHERE id = 2", 'members names many'],
      ['UPDATE users SET id = 999 WHERE id = 2', 'members names many'],
      ["INSERT INTO users VALUES (1, '') ON CONFLICT (id) DO UPDATE SET name = 'y'", 'members names many'],
      ['MERGE INTO users USING (SELECT) s ON id = 1 WHEN MATCHED THEN DELETE', 'members names many'],
      ["BEGIN; INSERT INTO plans VALUES ('a', 1); ROLLBACK", ''],
      ["BEGIN; SAVEPOINT s; INSERT INTO plans VALUES ('a', 1); ROLLBACK TO s; COMMIT", ''],
      [
        "BEGIN; SAVEPOINT s; INSERT INTO plans VALUES ('a', 1); ROLLBACK TO s; INSERT INTO plans VALUES ('b', 1); COMMIT",
        'plans',
      ],
      ['VACUUM ANALYZE users, plans', ''],
    ]) {
      for (const [, kind] of kinds) await kind.get(0);
      await sql(write);
      await cache.sync();
      const missed = [];
      for (const [name, kind] of kinds) if ((await sourceOf(kind, 0)) !== 'memory') missed.push(name);
      assert.equal(missed.join(' '), outdated, write);
    }
  });

  test('every spelling that Postgres takes for a value finds its row', async (t) => {
    const { instance, sql } = await database(t);
    const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';
    const types = {
      smallint: [7, '007', ' +7 ', 7n],
      bigint: ['9007199254740993', 9007199254740993n],
      uuid: [uuid, uuid.toUpperCase(), `{${uuid}}`, uuid.replaceAll('-', '')],
      boolean: [true, 't', 'TRUE', 1, 'yes', ' on'],
      'char(5)': ['ab', 'ab ', 'ab      '],
      'varchar(9)': ['7', 7],
      text: ['é "\\\n😀 '],
      mood: ['ok'],
      counted: [0, '-0', -0],
    };
    await sql("CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN counted AS integer");
    const tables = Object.keys(types).map((_, n) => `t${n}`);
    for (const [n, type] of Object.keys(types).entries()) await sql(`CREATE TABLE ${tables[n]} (v ${type})`);
    const cache = await instance({ watch: Object.fromEntries(tables.map((table) => [table, ['v']])) });

    for (const [n, spellings] of Object.values(types).entries()) {
      const values = [
        ...spellings,
        { boolean: false, uuid: uuid.replace('a', 'b'), mood: 'sad' }[Object.keys(types)[n]] ?? 8,
      ];
      const count = cache.define(tables[n], {}, async (index, uses) => {
        uses(tables[n], { v: values[index] });
        return (await sql(`SELECT FROM ${tables[n]} WHERE v = $1`, values[index])).length;
      });
      await count.getMany([...values.keys()]);
      await sql(`INSERT INTO ${tables[n]} VALUES ($1)`, values[0]);
      await cache.sync();
      assert.equal(await sourceOf(count, spellings.length), 'memory', `another value of ${values}`);
      assert.deepEqual(
        await count.getMany([...spellings.keys()]),
        spellings.map(() => 1),
        `${values}`,
      );
    }
  });

  for (const encoding of ['UTF8', 'LATIN1']) {
    test(`text of every length finds its row in a ${encoding} database`, async (t) => {
      const { instance, sql } = await database(t, { template: 'template0', encoding, watch: { größe: ['v'] } });
      await sql('CREATE TABLE "größe" (v text)');
      const cache = await instance();
      const count = cache.define('count', {}, async (v, uses) => {
        uses('größe', { v });
        return (await sql('SELECT FROM "größe" WHERE v = $1', v)).length;
      });
      const texts = range(40, 0).flatMap((length) => ['z'.repeat(length), `ÿ${'z'.repeat(length)}é`]);
      await count.getMany([...texts, 'other']);
      await sql('INSERT INTO "größe" SELECT unnest($1::text[])', texts);
      await cache.sync();
      assert.deepEqual([await count.getMany(texts), await sourceOf(count, 'other')], [texts.map(() => 1), 'memory']);
    });
  }

  test('a loader that uses nothing, or what is not watched, throws', async (t) => {
    const cache = await (await database(t)).instance({ watch: { users: [{ by: 'id', columns: ['name'] }] } });
    const using = cache.define('using', {}, (index, uses) => cases[index][0](uses));
    const cases = [
      [() => 1, /"using" must call uses/],
      [(uses) => uses('tasks'), /"tasks" is not in watch/],
      [(uses) => uses('users', { name: 'x' }), /Add "name" to watch/],
      [(uses) => uses('users', { id: 1 }), /Add "id" to watch/],
      [(uses) => uses('users', { id: 1 }, ['visits']), /Add {"by":"id","columns":\["visits"\]}/],
      [(uses) => uses('users', 1), /as { column: value }/],
      [(uses) => uses('users', null), /as { column: value }/],
      [(uses) => uses('users', { id: new Set([1]) }, ['name']), /takes a string/],
    ];
    for (const [index, [, message]] of cases.entries()) await assert.rejects(using.get(index), message);
    const kept = [];
    await cache.define('late', {}, (_key, uses) => uses('users') ?? kept.push(uses)).get(0);
    assert.throws(() => kept[0]('users'), /after it had returned/);
  });

  test('verify reports a forgotten uses by kind and key, and not a change that explains itself', async (t) => {
    const { distant, users, sql } = await database(t);
    const reported = [];
    const cache = await distant({ verify: 1, onMismatch: (...which) => reported.push(which) });
    const forgetful = cache.define(
      'forgetful',
      {},
      (id, uses) => uses('app.plans') ?? sql('SELECT * FROM users WHERE id = $1', id),
    );
    const user = users(cache);
    await user.get(1);
    const held = user.holdNextLoad();
    const release = await cache.holdPoll();
    await sql('UPDATE users SET visits = 1 WHERE id = 1');
    // While the lease lasts, this is a hit on the old copy, and its check loads the new row.
    if (user.peek(1)) await held.reached;
    held.open();
    release();
    await cache.sync();

    await forgetful.get(2);
    await sql('UPDATE users SET visits = 1 WHERE id = 2');
    await until('the report', () => forgetful.get(2).then(() => reported.length));
    assert.deepEqual(reported, [['forgetful', 2]]);
    assert.deepEqual([cache.logged[0].kind, (await forgetful.get(2))[0].visits], ['forgetful', 1]);
  });
});

describe('a loader that calls another kind', TOGETHER, () => {
  const pairs = (cache, user) =>
    cache.define('pair', {}, async (id) => (await user.getMany([id, id + 1])).map(({ visits }) => visits).join());

  test('takes on its tags, whether it loaded or hit, here and elsewhere', async (t) => {
    const { instance, users, sql } = await database(t);
    const caches = await times(2, () => instance());
    const kinds = caches.map((cache) => pairs(cache, users(cache)));
    const read = (which) => Promise.all([1, 2, 5].map((id) => kinds[which].get(id)));
    for (const [visits, id] of [1, 2, 3].entries()) {
      await Promise.all([read(0), read(1)]);
      await sql('UPDATE users SET visits = $1 WHERE id = $2', visits + 1, id);
      await caches[0].sync();
      assert.deepEqual(
        await read(1),
        [
          ['1,0', '0,0', '0,0'],
          ['1,2', '2,0', '0,0'],
          ['1,2', '2,3', '0,0'],
        ][visits],
      );
    }
    assert.equal(await sourceOf(kinds[0], 5), 'memory');
  });

  test('misses once on an instance that has only been told of the write', async (t) => {
    const { instance, users, sql } = await database(t);
    const [a, b] = await settled(...(await times(2, () => instance())));
    const pair = pairs(b, users(b));
    for (const visits of range(10)) {
      await sql('UPDATE users SET visits = $1 WHERE id = 1', visits);
      await a.sync();
      assert.deepEqual([await pair.get(1), await sourceOf(pair, 1)], [`${visits},0`, 'memory']);
    }
  });

  test('takes on its stamp, so a change whose announcement was lost does not hide behind a later one', async (t) => {
    const { instance, distant, users, sql, later } = await database(t);
    const control = new Redis(redis[0].url);
    later(() => control.disconnect());
    await control.acl('SETUSER', 'writer', 'on', '>writer', '~*', '&*', '+@all');
    const url = withParts(redis[0].url, { username: 'writer', password: 'writer' });
    const [a, b] = await settled(await instance({ redis: url }), await distant());
    const inner = [users(a), users(b)];
    const outer = [a, b].map((cache, n) => cache.define('outer', {}, (id) => inner[n].get(id)));
    await inner[1].getMany([1, 2]);
    await control.acl('SETUSER', 'writer', '-publish');

    const release = await b.holdPoll();
    await sql('UPDATE users SET visits = 1 WHERE id = 1');
    const lost = a.sync();
    await until('the announcement to be refused', async () => (await control.acl('LOG')).length);
    await control.acl('SETUSER', 'writer', '+publish');
    await sql('UPDATE users SET visits = 1 WHERE id = 2');
    const heard = a.sync();
    await until('B to hear', () => !inner[1].peek(2));
    await outer[1].get(1);
    release();
    await Promise.all([lost, heard]);
    for (const kind of outer) assert.equal((await kind.get(1)).visits, 1);
  });

  test('expires with it', async (t) => {
    const { instance, users } = await database(t);
    const cache = await instance();
    const user = users(cache, { ttlSeconds: 0.2 });
    const outer = cache.define('outer', { ttlSeconds: 300 }, (id) => user.get(id));
    await until('a second load', () => outer.get(1).then(() => user.loads > 1), 5000);
  });

  test("is not kept if it caught the other's error, or if the other belongs to another cache", async (t) => {
    const { instance, users } = await database(t);
    const [cache, other] = [await instance(), await instance({ name: 'other' })];
    const failing = cache.define('failing', {}, () => Promise.reject(new Error('no')));
    const foreign = users(other);
    const caught = cache.define('caught', {}, (id) => failing.get(id).catch(() => 'none'));
    const around = cache.define('around', {}, (id) => caught.get(id));
    for (const kind of [caught, around, cache.define('mixed', {}, (id) => foreign.get(id))])
      assert.deepEqual([await sourceOf(kind, 1), await sourceOf(kind, 1)], ['primary', 'primary']);
  });

  test('may recurse, and a cycle is an error and not a hang', async (t) => {
    const cache = await (await database(t)).instance();
    const sum = cache.define('sum', {}, async (n, uses) => uses('app.plans') ?? (n && n + (await sum.get(n - 1))));
    const cycle = cache.define('cycle', {}, (n) => cycle.get((n + 1) % 3));
    assert.equal(await sum.get(20), 210);
    await assert.rejects(cycle.get(0), /nested over 32 deep/);
  });
});

describe('values', TOGETHER, () => {
  const VALUES = [
    undefined,
    null,
    '',
    '\ud800',
    -0,
    Number.NaN,
    2n ** 70n,
    new Date(5),
    Buffer.from([0xff, 0]),
    new Float64Array([1.5]),
    /a/gi,
    new Map([[1, { at: new Date(1) }]]),
    new Set([1n]),
    { a: undefined, b: [undefined, Number.POSITIVE_INFINITY], c: '1970-01-01T00:00:00.000Z' },
    JSON.parse('{"__proto__": {"x": 1}, "toJSON": 2}'),
  ];

  test('a miss, a hit in memory and a hit in Redis give the same value and types', async (t) => {
    const { instance } = await database(t);
    const [a, b] = (await times(2, () => instance())).map((cache) =>
      cache.define('value', {}, (n, uses) => uses('app.plans') ?? VALUES[n]),
    );
    for (const kind of [a, a, b]) assert.deepEqual(await kind.getMany([...VALUES.keys()]), VALUES);
    assert.equal(await sourceOf(a, 0), 'memory');
  });

  test('what a caller or the loader does to a value reaches no other caller', async (t) => {
    const cache = await (await database(t)).instance();
    const make = () => ({ plain: { list: [1] }, at: new Date(5), bytes: Buffer.from('a'), map: new Map([[1, {}]]) });
    const original = make();
    const kind = cache.define('value', {}, (_key, uses) => uses('app.plans') ?? original);
    for (const value of [...(await kind.getMany([0, 0])), await kind.get(0), original]) {
      if (value !== original) assert.throws(() => value.plain.list.push(2), TypeError);
      value.at.setTime(6);
      value.bytes[0] = 0;
      value.map.get(1).x = 1;
      value.plain = null;
      assert.deepEqual(await kind.get(0), make());
    }
  });

  test('what cannot be kept is refused on the first load, with its place', async (t) => {
    const cache = await (await database(t)).instance();
    const circle = { a: {} };
    circle.a.b = circle;
    const cases = [
      [{ rows: [{ save() {} }] }, /value.rows.0.save cannot be cached: it is a function/],
      [[new (class Model {})()], /value.0 cannot be cached: it is an instance of Model/],
      [new Map([[1, Symbol()]]), /a symbol/],
      [{ later: Promise.resolve() }, /value.later .* Promise/],
      [circle, /circular/],
    ];
    const kind = cache.define('value', {}, (n, uses) => uses('app.plans') ?? cases[n][0]);
    for (const [n, [, message]] of cases.entries()) await assert.rejects(kind.get(n), message);
  });

  test("a codec's bytes from Redis hold on to no more memory than their own", async (t) => {
    const { instance } = await database(t);
    const codec = { encode: (bytes) => bytes, decode: (bytes) => bytes };
    const [a, b] = (await times(2, () => instance())).map((cache) =>
      cache.define('bytes', { codec }, (n, uses) => uses('app.plans') ?? Buffer.alloc(100, n)),
    );
    const loaded = await a.getMany(range(50));
    const found = await b.getMany(range(50));
    assert.deepEqual(found, loaded);
    assert.ok([...loaded, ...found].every(({ buffer }) => buffer.byteLength < 200));
  });
});
