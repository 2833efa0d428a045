import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openArticles } from '../../examples/articles/articles.ts';
import { until } from '../../services/lab/src/until.ts';
import { log, startServers, times } from '../support/servers.ts';

const servers = await startServers();

test('the cache and the lock work on another table, with nothing of the shop', async () => {
  const [a, b] = await times(2, () => openArticles(servers.env.DATABASE_URL, servers.env.REDIS_URL, log));
  servers.later(() => Promise.all([a.close(), b.close()]));
  assert.equal((await b.title(1)).title, undefined);
  for (const title of ['Draft', 'Final']) {
    await a.save(1, title);
    assert.deepEqual(
      [await b.title(1), await b.title(1)],
      [
        { title, source: 'primary' },
        { title, source: 'memory' },
      ],
    );
  }
  await servers.sql("UPDATE articles SET title = 'By hand'");
  await until('the edit', async () => (await b.title(1)).title === 'By hand', 1000);
  assert.deepEqual(await servers.sql("SELECT to_regclass('products')"), [{ to_regclass: null }]);
});
