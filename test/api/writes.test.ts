import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { committer } from '../../services/api/src/catalog/commit.ts';
import { until } from '../../services/lab/src/until.ts';
import { create, metric, startServers, times } from '../support/servers.ts';

const servers = await startServers();
const { sql, env } = servers;
const [a, b] = await times(2, () => servers.api({ STAGE: 'tuned' }, 'file'));
const buy = (api, id, headers) => api.send('POST', `/products/${id}/purchases`, { quantity: 1 }, headers);
const statuses = (replies) => replies.map(({ status }) => status).sort();

test('products that are written together share a commit, and each write has its own version', async () => {
  let commits = 0;
  const commit = committer(servers.primary, { withLines: false, onCommit: () => commits++ });
  const edit = (id, ...prices) => commit(prices.map((priceCents) => ({ kind: 'edit', id, fields: { priceCents } })));
  const committed = await Promise.all([edit(11, 1, 2), edit(10, 1), edit(11, 3), edit(999_999, 1)]);
  assert.deepEqual(
    committed.map(({ results }) => results.map(({ outcome, version }) => version ?? outcome)),
    [[2, 3], [2], [4], ['not-found']],
  );
  assert.equal(commits, 2);
});

test('writes that arrive during a commit share the next, and do not wait long for one that is blocked', async () => {
  const edit = (commit, id) => commit([{ kind: 'edit', id, fields: { priceCents: 1 } }]);
  const patient = committer(servers.primary, { withLines: false, gatherMs: 60_000 });
  const usual = committer(servers.primary, { withLines: false });
  const blocker = await servers.session();
  await blocker.query('BEGIN; SELECT FROM products WHERE id IN (60, 61) FOR UPDATE');
  const blocked = [edit(patient, 60), edit(usual, 61)];
  await until('both to wait for their rows', async () => (await servers.blockedStatements()) === 2);
  const first = edit(patient, 62);
  await nextTurn().then(nextTurn);
  const second = edit(patient, 63);
  assert.equal((await edit(usual, 64)).results[0].version, 2);
  await blocker.query('COMMIT');
  await Promise.all(blocked);
  assert.equal((await first).xid, (await second).xid);
});

test('a write that is blocked does not hold up those that came with it', async () => {
  const commit = committer(servers.primary, { withLines: false });
  const blocker = await servers.session();
  await blocker.query('BEGIN; SELECT FROM products WHERE id = 13 FOR UPDATE');
  const [free, blocked] = [12, 13].map((id) => commit([{ kind: 'purchase', id, fields: { quantity: 1 } }]));
  assert.equal((await free).results[0].version, 2);
  await blocker.query('COMMIT');
  assert.equal((await blocked).results[0].version, 2);
  assert.equal((await sql('SELECT FROM purchases WHERE product_id IN (12, 13)')).length, 2);
});

test('buyers who queue in an instance share a commit, and one that Postgres rejects fails alone', async () => {
  const id = await create(a, { stock: 6 });
  await sql("ALTER TABLE purchases ADD CHECK (idempotency_key <> 'rejected')");
  await a.page(id);

  async function queue(keys) {
    const blocker = await servers.session();
    await blocker.query(`BEGIN; SELECT FROM products WHERE id = ${id} FOR UPDATE`);
    const write = (idempotencyKey) =>
      a.service.parts.catalog.write({ kind: 'purchase', id, fields: { quantity: 1 }, idempotencyKey }, {}).then(
        ({ result }) => `${result.outcome} ${result.version}`,
        ({ code }) => code,
      );
    const first = write(keys[0]);
    await until('the first buyer to hold the lock', servers.blockedStatements);
    const others = keys.slice(1).map(write);
    await blocker.query('COMMIT');
    return Promise.all([first, ...others]);
  }

  const before = await metric(a, 'commits_total');
  assert.deepEqual(await queue(['a', 'b', 'b', 'c']), ['done 2', 'done 3', 'replayed 3', 'done 4']);
  assert.equal((await metric(a, 'commits_total')) - before, 2);
  assert.deepEqual(await queue(['d', 'rejected', 'e']), ['done 5', '23514', 'done 6']);
  const page = await b.page(id);
  assert.deepEqual([page.version, page.stock], [6, { available: 1, sold: 5 }]);
});

test('a write whose log position cannot be had is stored once, acknowledged, and seen everywhere', async () => {
  await sql('REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn(), pg_current_wal_insert_lsn() FROM PUBLIC');
  servers.later(() => sql('GRANT EXECUTE ON FUNCTION pg_current_wal_lsn(), pg_current_wal_insert_lsn() TO PUBLIC'));
  const plain = await servers.api();
  await servers.pauseReplica();
  await times(10, (n) => b.page(20 + n));
  const review = { rating: 5, author: 'Once', body: '' };
  const replies = await times(10, (n) => a.send('POST', `/products/${20 + n}/reviews`, review));
  assert.deepEqual(statuses(replies), Array(10).fill(201));
  assert.equal((await sql("SELECT FROM reviews WHERE author = 'Once'")).length, 10);
  for (const page of await times(10, (n) => b.page(20 + n))) assert.equal(page.reviews[0].author, 'Once');

  const { headers } = await plain.send('POST', '/products', { name: 'Bilby', priceCents: 1 });
  const found = await plain.call('GET', '/search?q=bilby', undefined, { 'shelflife-lsn': headers['shelflife-lsn'] });
  assert.equal(found.items.length, 1);
});

test('a write is not repeated when what follows its commit is cancelled', async () => {
  const blocker = await servers.session();
  await blocker.query('BEGIN; SELECT pg_advisory_xact_lock(9)');
  const poll = () => ({ statement: { text: 'SELECT pg_advisory_xact_lock(9)' }, finish: assert.fail });
  const commit = committer(servers.primary, { withLines: false, poll });
  const committing = times(2, (n) => commit([{ kind: 'purchase', id: 40 + n, fields: { quantity: 1 } }]));
  await until(
    'the cancel',
    async () => (await sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'advisory'")).length,
  );
  assert.deepEqual(
    (await committing).map(({ results }) => results[0].outcome),
    ['done', 'done'],
  );
  assert.equal((await sql('SELECT FROM purchases WHERE product_id IN (40, 41)')).length, 2);
});

test('a replayed purchase passes the barrier that its first attempt never reached', async () => {
  const database = await servers.proxy(env.DATABASE_URL);
  const deaf = await servers.api({ STAGE: 'tuned', DATABASE_URL: database.url });
  const id = await create(a, { stock: 5 });
  await deaf.page(id);
  const held = database.holdReplyTo('shelflife_shop_poll');
  await held.reached;
  await sql('SELECT write_product($1)', { kind: 'purchase', id, fields: { quantity: 1 }, idempotencyKey: 'crashed' });
  assert.equal((await buy(a, id, { 'idempotency-key': 'crashed' })).headers['idempotent-replayed'], 'true');
  assert.equal((await deaf.page(id).finally(held.open)).stock.available, 4);
});

test('a transaction in SQL that locks in the other order is never the victim of a deadlock', async () => {
  const id = await create(a, { stock: 5 });
  const other = await servers.session();
  await other.query(`BEGIN; SELECT FROM stock WHERE product_id = ${id} FOR UPDATE`);
  const buying = buy(a, id);
  await until('the purchase to hold the product and wait for the stock', servers.blockedStatements);
  await other.query(`UPDATE stock SET available = 50 WHERE product_id = ${id}; COMMIT`);
  assert.equal((await buying).status, 201);
  assert.equal((await b.page(id)).stock.available, 49);
});

for (const first of ['rename', 'edit']) {
  test(`a description that is edited during a brand's rename is found by both (${first} first)`, async () => {
    const { id, brand } = await a.page(50);
    const steps = {
      rename: `UPDATE brands SET name = 'Brand${first}' WHERE id = ${brand.id}`,
      edit: `UPDATE products SET description = 'Text${first}' WHERE id = ${id}`,
    };
    const [one, two] = await times(2, () => servers.session());
    await one.query(`BEGIN; ${steps[first]}`);
    const second = two.query(steps[first === 'edit' ? 'rename' : 'edit']);
    await until('the second to wait', servers.blockedStatements);
    await a.call('POST', '/products', { name: 'Not held up', priceCents: 1 });
    await one.query('COMMIT');
    await second;
    await until(
      'both',
      async () => (await a.call('GET', `/search?q=brand${first}+text${first}`)).items[0]?.id === id,
      1000,
    );
  });
}

test('a product that joins a brand during its rename gets the new name', async () => {
  const [renamer, mover] = await times(2, () => servers.session());
  await renamer.query("BEGIN; UPDATE brands SET name = 'Renamed' WHERE id = 1");
  const moving = mover.query('UPDATE products SET brand_id = 1 WHERE id = 5');
  await until('the move to wait its turn', servers.blockedStatements);
  await a.page(5);
  await renamer.query('COMMIT');
  await moving;
  await until('the new name', async () => (await a.page(5)).brand.name === 'Renamed', 1000);
});

test('products that list each other can be renamed together', async () => {
  await sql('INSERT INTO related_products VALUES (7, 9, 8), (8, 9, 7)');
  for (let round = 0; round < 30; round++) {
    await Promise.all([a.edit(7, { name: `A${round}` }), b.edit(8, { name: `B${round}` })]);
    assert.deepEqual(
      [(await b.page(7)).related.at(-1).name, (await a.page(8)).related.at(-1).name],
      [`B${round}`, `A${round}`],
    );
  }
});

test('one writer on B gets its turn among 20 that loop on A', async () => {
  const id = await create(a);
  let looping = true;
  const loops = times(20, async () => {
    while (looping) await a.edit(id, { priceCents: 1 });
  });
  for (let n = 0; n < 10; n++) assert.equal((await b.send('PATCH', `/products/${id}`, { priceCents: 2 })).status, 200);
  looping = false;
  await loops;
});

for (const lock of ['on', 'off']) {
  test(`with the lock ${lock}, 100 buyers of 20 units get 20, each with a version of its own`, async () => {
    servers.later(() => a.call('DELETE', '/switches'));
    for (const api of [a, b]) await api.call('PATCH', '/switches', { lock });
    const id = await create(a, { stock: 20 });
    const replies = await times(100, (n) => buy(n % 2 ? a : b, id));
    assert.deepEqual(statuses(replies), [...Array(20).fill(201), ...Array(80).fill(409)]);
    assert.equal(new Set(replies.filter(({ status }) => status === 201).map(({ text }) => text)).size, 20);
  });
}
