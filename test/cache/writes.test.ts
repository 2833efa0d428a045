// What happens between a commit and its answer: refresh, and the Fastify plugin.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import fastify from 'fastify';
import shelflife from '../../cache/fastify.ts';
import { settled, sourceOf, startServers, TOGETHER, times } from './support.ts';

const { database } = await startServers();

describe('refresh', TOGETHER, () => {
  async function cached(t) {
    const db = await database(t);
    const caches = await times(2, () => db.instance());
    const [a, b] = caches.map((cache) => db.users(cache));
    await a.get(1);
    const write = async (change) =>
      (await db.sql(`UPDATE users SET ${change} WHERE id = 1 RETURNING pg_current_xact_id() AS xid`))[0].xid;
    return { ...db, cache: caches[0], a, b, write, patch: (user) => ({ ...user, visits: 1 }) };
  }

  test('saves the load, here and elsewhere, whatever else has changed', async (t) => {
    const { cache, a, b, sql, write, patch } = await cached(t);
    const xid = await write('visits = 1');
    await sql('UPDATE users SET visits = 2 WHERE id = 2');
    await a.refresh(1, xid, patch);
    await cache.sync(xid);
    await a.get(3);
    const answers = [await a.read(1), await b.read(1)].map(({ value, source }) => `${value.visits} ${source}`);
    assert.deepEqual(answers, ['1 memory', '1 redis']);
  });

  for (const when of ['before', 'after', 'after the refresh']) {
    test(`does not hide another change to the row that comes ${when}`, async (t) => {
      const { cache, a, b, write, patch } = await cached(t);
      const other = (now) => now === when && write("name = 'Other'");
      await other('before');
      const xid = await write('visits = 1');
      await other('after');
      await a.refresh(1, xid, patch);
      await other('after the refresh');
      await cache.sync();
      for (const user of [b, a]) assert.deepEqual(await user.get(1), { id: 1, name: 'Other', visits: 1 });
    });
  }

  test('does nothing for a transaction that is open or rolled back, or if the patch declines', async (t) => {
    const { cache, a, session, write, patch } = await cached(t);
    const writer = await session();
    const [{ xid }] = await writer(
      'BEGIN; UPDATE users SET visits = 1 WHERE id = 1 RETURNING pg_current_xact_id() AS xid',
    );
    await a.refresh(1, xid, patch);
    await writer('ROLLBACK');
    await a.refresh(1, xid, patch);
    assert.equal((await a.get(1)).visits, 0);
    await a.refresh(1, await write('visits = 1'), () => undefined);
    await cache.sync();
    assert.equal(await sourceOf(a, 1), 'primary');
  });
});

describe('the Fastify plugin', TOGETHER, () => {
  const ENDINGS = {
    returns: async () => 'done',
    throws: () => Promise.reject(new Error('done')),
    'sends, and returns the reply': async (reply) => reply.send('done'),
    'sends, and returns nothing': async (reply) => void reply.send('done'),
  };

  for (const [name, end] of Object.entries(ENDINGS)) {
    test(`a write shows elsewhere before the answer of a handler that ${name}`, async (t) => {
      const { instance, distant, users, sql, later } = await database(t);
      const [cache, reader] = await settled(await instance(), await distant());
      const user = users(reader);
      const warnings = [];
      const app = fastify({ logger: { level: 'warn', stream: { write: (line) => warnings.push(line) } } });
      later(() => app.close());
      const handler = (_request, reply) => sql('UPDATE users SET visits = visits + 1').then(() => end(reply));
      const scope = async (child) => void child.all('/', handler);
      app.register(scope, { prefix: '/earlier' }).register(shelflife, { cache }).register(scope, { prefix: '/later' });
      const url = await app.listen({ host: '127.0.0.1', port: 0 });

      for (const [before, [method, path]] of [
        ['POST', 'earlier'],
        ['DELETE', 'later'],
      ].entries()) {
        await user.get(1);
        const release = await reader.holdPoll();
        assert.match(await (await fetch(`${url}/${path}`, { method })).text(), /done/);
        assert.equal((await user.get(1)).visits, before + 1);
        release();
      }
      assert.deepEqual([cache.outcomes.length, warnings.length], [2, name === 'throws' ? 2 : 0]);
    });
  }

  test('reads are not held back, and a missing cache is named', async (t) => {
    const cache = await (await database(t)).instance();
    const app = fastify().register(shelflife, { cache });
    app.all('/', async () => '');
    for (const method of ['GET', 'HEAD', 'OPTIONS']) await app.inject({ method, url: '/' });
    assert.deepEqual(cache.outcomes, []);
    await assert.rejects(fastify().register(shelflife).ready(), /with { cache }/);
  });
});
