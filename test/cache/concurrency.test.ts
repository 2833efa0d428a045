// Three instances under random writes and faults. A read is stale if it lacks a write whose sync ended before it began.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../../services/lab/src/random.ts';
import { range, settled, startServers, times } from './support.ts';

const { database, redis } = await startServers({ settings: { max_prepared_transactions: 10 } });
const SEED = Number(process.env.SEED ?? 1);
const [ROWS, WRITERS, WRITES] = [12, 6, 25];

const add = (id) => `UPDATE users SET visits = visits + 1 WHERE id = ${id}`;
const undone = (id) => `UPDATE users SET visits = -1000 WHERE id = ${id}`;
/** Each adds one to a row, a statement at a time. */
const TRANSACTIONS = [
  (id) => [add(id)],
  (id) => ['BEGIN', undone(id), 'ROLLBACK', add(id)],
  (id) => ['BEGIN', 'SAVEPOINT a', add(id), 'SAVEPOINT b', undone(id), 'ROLLBACK TO b', 'RELEASE a', 'COMMIT'],
  (id) => ['BEGIN ISOLATION LEVEL REPEATABLE READ', 'SELECT pg_sleep(0.02)', add(id), 'COMMIT'],
  (id) => ['BEGIN', add(id), `PREPARE TRANSACTION '${id}'`, `COMMIT PREPARED '${id}'`],
  (id) => ['BEGIN', add(id), 'SELECT pg_sleep(0.25)', 'COMMIT'],
];

/** A stream of numbers below `limit`, the same for the same seed. */
function chooser(stream) {
  const random = seededRandom(SEED * 100 + stream);
  return (limit) => Math.floor(random() * limit);
}

async function play(t, { writes, sync = (cache) => cache.sync(), uses = (use, id) => use('app.users', { id }) }) {
  const db = await database(t);
  const buses = await times(3, () => db.proxy(redis[0].url));
  const caches = await settled(...(await times(3, (n) => db.distant({ redis: buses[n].url, memoryMb: n && 64 }))));
  const acknowledged = Array(ROWS).fill(0);
  const count = { reads: 0, hits: 0, stale: 0 };
  let writing = true;

  const readers = caches.flatMap((cache, n) => {
    const choose = chooser(n);
    const visits = async (id) => (await db.sql('SELECT visits FROM users WHERE id = $1', id))[0].visits;
    const one = cache.define('one', {}, async (id, use) => uses(use, id) ?? sleep(choose(10), await visits(id)));
    const two = cache.define('two', {}, async (id, use) => uses(use, id) ?? [await visits(id), await one.get(id + 1)]);
    return range(3).map(async () => {
      while (writing) {
        const [row, least] = [choose(ROWS - 1), [...acknowledged]];
        const { value, source } = await (choose(2) ? one : two).read(row + 1);
        count.reads++;
        count.hits += Number(source === 'memory' || source === 'redis');
        count.stale += Number([value].flat().some((shown, place) => shown < least[row + place]));
        await sleep(1);
      }
    });
  });

  async function faults(choose) {
    for (; writing; await sleep(500)) {
      const [bus, { link }] = [buses, caches].map((all) => all[choose(3)]);
      [() => bus.cut(), () => bus.breakConnections('subscribe', 'half-open'), () => bus.delayReplies(30)][choose(3)]();
      link.delayReplies(choose(3) * 150);
      await sleep(250);
      for (const proxy of [bus, link]) proxy.restore();
    }
  }
  const faulting = faults(chooser(10));

  // Each row has one writer, so that any SQL error is the library's doing.
  await times(WRITERS, async (n) => {
    const [choose, writer] = [chooser(20 + n), await db.session()];
    for (const _write of range(writes)) {
      const row = n + WRITERS * choose(ROWS / WRITERS);
      for (const statement of TRANSACTIONS[choose(TRANSACTIONS.length)](row + 1)) await writer(statement);
      await sync(caches[choose(3)]);
      acknowledged[row]++;
    }
  }).finally(() => (writing = false));
  await Promise.all([...readers, faulting]);
  t.diagnostic(`seed ${SEED}: ${JSON.stringify(count)}`);
  return count;
}

test('no read is stale', async (t) => {
  const { reads, hits, stale } = await play(t, { writes: WRITES });
  assert.equal(stale, 0);
  assert.ok(hits > reads / 2, 'most reads were hits');
});

test('the same judge finds stale reads when writers skip sync, or loaders name the wrong rows', async (t) => {
  assert.ok((await play(t, { writes: 4, sync: () => {} })).stale > 0);
  assert.ok((await play(t, { writes: 2, uses: (use) => use('app.plans') })).stale > 0);
});
