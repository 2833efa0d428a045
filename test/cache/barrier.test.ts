// Each of these is a way in which a simpler barrier or lease serves old data.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Unavailable } from '../../cache/index.ts';
import { gate, range, settled, sourceOf, startServers, TOGETHER, times, until } from './support.ts';

const { database, redis } = await startServers();
const REGISTER = 'shelflife.shelflife_register';
const WRITE = 'UPDATE users SET visits = visits + 1 WHERE id = 1 RETURNING pg_current_xact_id() AS xid';

/** A writer, and a reader that has a copy of user 1 and whose polls can be held up. */
async function pair(t, { deaf = false } = {}) {
  const db = await database(t);
  const bus = await db.proxy(redis[0].url);
  const [a, b] = await settled(...(await Promise.all([db.distant(), db.distant({ redis: bus.url })])));
  const user = db.users(b);
  await user.get(1);
  if (deaf) bus.cut();
  return { ...db, a, b, user, shown: async () => (await user.get(1)).visits };
}

describe('the barrier', TOGETHER, () => {
  test('a sync announces every row that changed, and the poll that follows costs no second miss', async (t) => {
    const { a, b, sql, user } = await pair(t);
    await user.get(2);
    const release = await b.holdPoll();
    await sql('UPDATE users SET visits = 1 WHERE id = 1');
    await sql('DELETE FROM users WHERE id = 2');
    await a.sync();
    assert.deepEqual([user.peek(1), user.peek(2), a.outcomes], [undefined, undefined, ['confirmed']]);
    assert.deepEqual([(await user.get(1)).visits, await user.get(2)], [1, null]);
    await sql("INSERT INTO plans VALUES ('a later tick', 1)");
    release();
    await b.sync();
    assert.deepEqual([await sourceOf(user, 1), await sourceOf(user, 2)], ['memory', 'memory']);
    assert.equal(user.loads, 4);
  });

  test('a sync announces a change that an earlier poll found, whoever made it', async (t) => {
    const { a, b, sql, users, shown } = await pair(t);
    const own = users(a);
    await own.get(1);
    await b.holdPoll();
    const [{ xid }] = await sql(WRITE);
    await own.refresh(1, xid, () => undefined);
    assert.equal(own.peek(1), undefined, 'A has polled');
    await a.sync();
    assert.equal(await shown(), 1);
  });

  test('a sync waits for the announcement that another sync has made of its change', async (t) => {
    const { a, b, sql, user } = await pair(t, { deaf: true });
    await b.holdPoll();
    await sql(WRITE);
    const polled = a.link.holdReplyTo('_poll');
    const first = a.sync();
    await polled.reached;
    polled.open();
    await a.sync();
    assert.equal(user.peek(1), undefined);
    await first;
  });

  test('a sync waits out an instance that Redis knows nothing of', async (t) => {
    const { a, b, sql, shown } = await pair(t, { deaf: true });
    const release = await b.holdPoll();
    await sql(WRITE);
    await a.sync();
    assert.deepEqual([a.outcomes, b.status().leased], [['outwaited'], false]);
    const reading = shown();
    release();
    assert.equal(await reading, 1, 'a poll that was sent before the write grants no lease after it');
  });

  for (const trouble of ['cut', 'silence']) {
    test(`a sync that cannot poll (${trouble}) waits out the lease, and does not throw`, async (t) => {
      const { a, b, sql, shown } = await pair(t);
      await b.holdPoll();
      a.link[trouble]();
      await sql(WRITE);
      await a.sync();
      assert.deepEqual([a.outcomes, await shown()], [['outwaited'], 1]);
    });
  }

  test('a sync knows of an instance that joined after its last poll', async (t) => {
    const { distant, users, sql } = await database(t);
    const [a] = await settled(await distant());
    const release = await a.holdPoll();
    const b = await distant();
    const user = users(b);
    await user.get(1);
    await b.holdPoll();
    await sql(WRITE);
    const syncing = a.sync();
    release();
    await syncing;
    assert.equal((await user.get(1)).visits, 1);
  });

  for (const whose of ['every row', 'its own row']) {
    test(`a frozen reader serves nothing old after ${whose} has gone from the register`, async (t) => {
      const { instance, distant, users, sql } = await database(t);
      const a = await instance();
      const [{ name: writer }] = await sql(`SELECT name FROM ${REGISTER}`);
      const b = await distant({ redis: undefined });
      const user = users(b);
      await settled(a);
      await user.get(1);
      const release = await b.holdPoll();
      await sql(`DELETE FROM ${REGISTER} WHERE name <> $1`, whose === 'every row' ? '' : writer);
      await sql(WRITE);
      await a.sync();
      assert.equal(user.peek(1), undefined);
      release();
      assert.equal((await user.get(1)).visits, 1);
      await until('both to be back', async () => (await sql(`SELECT FROM ${REGISTER}`)).length === 2);
    });
  }

  test('an instance whose registration expired costs writers nothing, and joins again before it serves', async (t) => {
    const { a, b, sql, user, shown } = await pair(t, { deaf: true });
    b.link.cut();
    await until('A to remove B', async () => (await sql(`SELECT FROM ${REGISTER}`)).length === 1);
    await settled(a);
    await sql(WRITE);
    await a.sync();
    assert.deepEqual([a.outcomes, await shown()], [['confirmed'], 1]);
    b.link.restore();
    await until('a lease', () => b.status().leased);
    assert.deepEqual([user.peek(1), (await sql(`SELECT FROM ${REGISTER}`)).length], [undefined, 2]);
  });

  test('an instance that has closed costs writers nothing, and still answers rightly', async (t) => {
    const { a, b, sql, shown } = await pair(t);
    await b.close();
    await sql(WRITE);
    await a.sync();
    assert.deepEqual([a.outcomes, await shown()], [['confirmed'], 1]);
  });

  test('a poll may ride behind a commit, and not inside the transaction', async (t) => {
    const { a, b, session, shown } = await pair(t);
    const writer = await session();
    await writer(`BEGIN; ${WRITE}`);
    await assert.rejects(writer.client.query(a.poll().statement), /must follow the commit/);
    await writer('ROLLBACK');

    await Promise.all([a.holdPoll(), b.holdPoll()]);
    const [{ xid }] = await writer(WRITE);
    const poll = a.poll();
    poll.finish((await writer.client.query(poll.statement)).rows);
    await a.sync(xid);
    assert.deepEqual([a.outcomes, await shown()], [['confirmed'], 1]);
  });

  test('a transaction that commits after later ones shows', async (t) => {
    const { a, sql, session, shown } = await pair(t);
    const slow = await session();
    await slow(`BEGIN; ${WRITE}`);
    await sql('UPDATE users SET visits = 1 WHERE id = 2');
    await a.sync();
    assert.equal(await shown(), 0);
    await slow('COMMIT');
    await a.sync();
    assert.equal(await shown(), 1);
  });
});

describe('with no lease', TOGETHER, () => {
  test('a read waits briefly for a slow poll, and hits', async (t) => {
    const { b, user } = await pair(t);
    const release = await b.holdPoll();
    await until('the lease to lapse', () => !b.status().leased);
    const reading = sourceOf(user, 1);
    release();
    assert.deepEqual([await reading, user.loads], ['memory', 1]);
  });

  test('reads go to their loaders, a bounded number at a time, for as long as that takes', async (t) => {
    const cache = await (await database(t)).distant({ maxUncachedLoads: 2 });
    let [running, most] = [0, 0];
    const inner = cache.define('inner', {}, (n, uses) => uses('app.plans') ?? sleep(100, n));
    const outer = cache.define('outer', {}, (n) => {
      most = Math.max(most, ++running);
      return inner.get(n).finally(() => running--);
    });
    cache.link.cut();
    await until('the lease to lapse', () => !cache.status().leased);
    assert.deepEqual(await outer.getMany(range(46)), range(46));
    assert.deepEqual([most, cache.status().memoryBytes], [2, 0]);
    cache.link.restore();
    await until('a hit', async () => (await sourceOf(outer, 1)) === 'memory');
    assert.deepEqual(
      cache.logged.map(({ message }) => message).filter((message) => message.includes('poll')),
      ['cannot poll the primary; reads go to their loaders', 'polling the primary again'],
    );
  });

  test('reads are refused while the loads before them hang', async (t) => {
    const cache = await (await database(t)).distant({ maxUncachedLoads: 1 });
    const hung = gate();
    const kind = cache.define('hung', {}, (_key, uses) => uses('app.plans') ?? hung.pass());
    cache.link.cut();
    await until('the lease to lapse', () => !cache.status().leased);
    const first = kind.get(1);
    await times(3, (n) => assert.rejects(kind.get(n), Unavailable));
    hung.open();
    await Promise.all([first, kind.get(2)]);
  });
});

test('a lease ends by the wall clock too, as after a suspended machine wakes, and outlasts no clock change', async (t) => {
  const { b, user } = await pair(t);
  const now = Date.now;
  const clock = t.mock.method(Date, 'now', () => now() + 1000);
  assert.deepEqual([user.peek(1), b.status().leased], [undefined, false]);
  assert.equal(await sourceOf(user, 1), 'memory');

  await b.holdPoll();
  clock.mock.mockImplementation(() => now() - 60_000);
  await sleep(505);
  assert.equal(user.peek(1), undefined);
});
