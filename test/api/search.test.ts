import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../../services/lab/src/until.ts';
import { create, startServers } from '../support/servers.ts';

const servers = await startServers({ catalogSize: 600 });
const api = await servers.api({}, 'file');
const search = (q, more = {}, headers = {}) =>
  api.send('GET', `/search?${new URLSearchParams({ q, ...more })}`, undefined, headers);
const idsFor = async (q, headers) => (await search(q, { limit: '100' }, headers)).json().items.map(({ id }) => id);

for (const [name, queries] of Object.entries({
  "Zed Men's Shoes": ["zed men's shoes", 'ZED MEN’S SHOES', 'zed mens shoe', '  shoes,  zed men '],
  'Zed 27" Screen': ['zed 27" screen', 'zed 27” screens', 'zed scr'],
  'Zed A & B (boxed)': ['zed a & (b', 'zed !a | b:*'],
  'Zed Wi-Fi™ Router': ['zed wifi', 'zed wi fi', 'zed Wi‑Fi router'],
  'Crème Brûlée Torch': ['creme brulee', 'CRÈME', 'cre\u0300me'],
  'Große Kaffeemühle': ['grosse kaffeemuehle', 'GROSSE KAFFEEMUHLE', 'große kaffee', 'GROẞE'],
  'Mueller Becher': ['Müller'],
  'إبريق القَهْوَة ٣': ['ابريق', 'قهوة', 'القهوه', 'قهـــوة 3', '\u200fإبريق'],
  'Чайник Ёлка': ['ЧАЙНИК', 'елка'],
  'Καφές ΟΔΟΣ': ['καφες', 'οδός'],
  'İstanbul Işık': ['istanbul isik', 'ISTANBUL'],
  日本の緑茶セット: ['緑茶', 'ｾｯﾄ'],
  'चाय की केतली': ['केतली'],
  '무선 이어폰': ['이어폰'],
})) {
  test(`finds "${name}" however it is typed`, async () => {
    const id = await create(api, { name });
    await servers.caughtUp();
    for (const query of queries) assert.deepEqual(await idsFor(query), [id], query);
  });
}

test('an Arabic word is found with or without the article, even if its own first letters look like one', async () => {
  for (const [n, writings] of [
    ['ألوان', 'الوان', 'الألوان', 'الالوان', 'بألوان', 'وألوان', 'وبالألوان', 'للألوان', 'أَلْوَان'],
    ['ألعاب', 'الألعاب', 'العاب', 'لألعاب'],
    ['إلكترونيات', 'الإلكترونيات', 'الكترونيات'],
    ['آلات', 'الآلات'],
    ['بالون', 'البالون', 'والبالون'],
    ['كالسيوم', 'الكالسيوم', 'بالكالسيوم'],
    ['والدة', 'الوالدة', 'للوالدة'],
    ['فالنتاين', 'الفالنتاين'],
    ['لعبة', 'اللعبة', 'للعبة'],
    ['شاي', 'الشاي', 'بالشاي', 'وللشاي', 'ٱلشاي'],
  ].entries()) {
    const ids = [];
    for (const word of writings) ids.push(await create(api, { name: `${word} group${n}` }));
    await servers.caughtUp();
    for (const word of writings) assert.deepEqual(new Set(await idsFor(`${word} group${n}`)), new Set(ids), word);
  }
});

test('an alef with a hamza is not taken for the article', async () => {
  const [dairy, passing] = [await create(api, { name: 'ألبان' }), await create(api, { name: 'بانيو' })];
  await servers.caughtUp();
  assert.deepEqual([await idsFor('ألبان'), await idsFor('بان')], [[dairy], [passing]]);
});

test('a query with no words finds nothing', async () => {
  for (const query of ['', '   ', '&|!', "'", '\\', '%'])
    assert.deepEqual((await search(query)).json(), { items: [], next: null });
});

test('names rank above descriptions, and short names above long ones', async () => {
  const described = await create(api, { name: 'Mug', description: 'Goes with the quokka plate' });
  const [long, exact] = [await create(api, { name: 'Quokka plate, large' }), await create(api, { name: 'Quokka' })];
  await servers.caughtUp();
  assert.deepEqual(await idsFor('quokka'), [exact, long, described]);
});

test('paging gives every match once, for common and rare words', async () => {
  for (const word of ['recycled', 'merino']) {
    const ids = [];
    for (let page = { next: undefined }; page.next !== null;) {
      page = (await search(word, { limit: '7', ...(page.next && { cursor: page.next }) })).json();
      ids.push(...page.items.map(({ id }) => id));
    }
    const expected = await servers.sql(
      'SELECT id FROM products WHERE name || description ILIKE $1 ORDER BY id',
      `%${word}%`,
    );
    assert.ok(expected.length > 0);
    assert.deepEqual(
      ids.sort((x, y) => x - y),
      expected.map(({ id }) => id),
    );
  }
});

test('the start of a word finds every word that it begins, however many there are and however they came', async () => {
  const ids = [];
  for (const ending of ['', 'a', 'ab', 'я', '𐐨', ...'bcdefgh']) {
    const id = await create(api, { name: ids.length % 2 ? `Numbat${ending}` : 'Unnamed' });
    if (ids.length % 2 === 0) await api.edit(id, { description: `Numbat${ending}` });
    ids.push(id);
    await servers.caughtUp();
    assert.deepEqual(new Set(await idsFor('numba')), new Set(ids), ending);
  }

  const [{ tried, differing }] = await servers.sql(`
    WITH starts AS (SELECT DISTINCT left(word, n) AS start FROM ts_stat('SELECT all_words FROM product_search'), generate_series(2, 5) n),
    queries AS MATERIALIZED (SELECT start, query, search_spelled_out(query) AS spelled FROM starts, search_query(start, true) query)
    SELECT count(*)::integer AS tried, array_agg(start) FILTER (
      WHERE EXISTS (SELECT FROM product_search WHERE (all_words @@ query) <> (all_words @@ spelled))) AS differing FROM queries`);
  assert.deepEqual([tried > 500, differing], [true, null]);
});

test('a renamed brand is found under its new name', async () => {
  await servers.sql("UPDATE brands SET name = 'Xanadu' WHERE id = $1", (await api.page(1)).brand.id);
  await servers.caughtUp();
  assert.ok((await idsFor('xanadu')).includes(1));
});

test('a writer finds its own write however far behind the replica is', async () => {
  const resume = await servers.pauseReplica();
  const created = await api.send('POST', '/products', { name: 'Wombat', priceCents: 1 });
  const tokens = [
    { 'shelflife-lsn': created.headers['shelflife-lsn'] },
    { cookie: created.headers['set-cookie'].split(';')[0] },
  ];
  assert.deepEqual(await idsFor('wombat'), []);
  for (const token of tokens) assert.deepEqual(await idsFor('wombat', token), [created.json().id]);
  await resume();
  await servers.caughtUp();
  assert.match((await search('wombat', {}, tokens[0])).headers['server-timing'], /^replica/);
});

test('with the replica for search only, cached searches load from it and pages do not', async () => {
  const own = await servers.api();
  await own.call('PATCH', '/switches', { lists: 'on' });
  servers.later(() => api.call('PATCH', '/switches', { lists: 'off' }));
  const sourceOf = async (path) => (await own.send('GET', path)).headers['server-timing'].split(';')[0];
  let word = 0;
  await until('a search on the replica', async () => (await sourceOf(`/search?q=word${word++}`)) === 'replica');
  assert.equal(await sourceOf('/products/77'), 'primary');
});
