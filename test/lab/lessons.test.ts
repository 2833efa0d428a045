// The lessons: their pure parts, and then all of them on one stack.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { LRUCache } from 'lru-cache';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { LESSON_NAMES } from '../../services/lab/src/lessons/list.ts';
import { splitKeys, walk } from '../../services/lab/src/lessons/lru-walk.ts';
import { QUOTES, quote } from '../../services/lab/src/lessons/quotes.ts';
import { TERMS } from '../../services/lab/src/lessons/terms.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';

const cli = await freshCli();
const status = await cli.up();
const [gateway, lab] = [new ApiClient(status.gateway), new ApiClient(status.console)];

const runOf = (id) => lab.call('GET', `/api/runs/${id}`);
const taught = async (...args) => runOf((await cli.json('lesson', ...args)).id);

/** Starts a lesson, and resolves once its progress says `step`. */
async function reach(step, ...args) {
  const ended = taught(...args);
  await until(`"${step}"`, async () => (await lab.call('GET', '/api/runs')).current?.text.includes(step));
  return { ended };
}

test('each quote is the one paragraph that holds its phrase, in a file that the package and the image have', () => {
  const read = (path) => readFileSync(inPackage(path), 'utf8');
  const inImage = [...read('.dockerignore').matchAll(/^!(.+)/gm)].map(([, path]) => path);
  for (const [lesson, [path, phrase]] of Object.entries(QUOTES)) {
    const { title, source } = quote(lesson);
    const lines = source.split('\n');
    const first = Number(title.split(':')[1]) - 1;
    assert.deepEqual(
      read(path)
        .split('\n')
        .slice(first, first + lines.length),
      lines,
    );
    assert.equal(read(path).split(phrase).length, 2, `${path} holds "${phrase}" once`);
    assert.ok(lines.length >= 3 && lines.length <= 30, `${title} has ${lines.length} lines`);
    for (const shipped of [JSON.parse(read('package.json')).files, inImage])
      assert.ok(
        shipped.some((folder) => path.startsWith(`${folder}/`)),
        `${path} is shipped`,
      );
  }
});

test('keys split on the commas of every script, on lines, or else on spaces', () => {
  for (const comma of [...',，、､﹐﹑︐،؛՝߸၊፣᠂꓾꘍;；\n', '\r\n', ' 、 ', ',,'])
    assert.deepEqual(splitKeys(`茶${comma}flat white${comma}user:1.5`), ['茶', 'flat white', 'user:1.5'], comma);
  assert.deepEqual(splitKeys(' 茶\u3000cafe\u0301  café\n'), ['茶', 'café', 'café']);
  assert.throws(() => splitKeys(' 、, '), /commas between/);
});

test("the walk agrees with the memory tier's LRU", async () => {
  const agrees = fc.property(fc.array(fc.constantFrom(...'abcdef')), fc.integer({ min: 1, max: 7 }), (keys, max) => {
    const lru = new LRUCache({ max });
    const hits = keys.filter((key) => lru.get(key) ?? !lru.set(key, true)).length;
    const { steps, ...figures } = walk(keys, max);
    assert.deepEqual(figures, { hits, misses: keys.length - hits, kept: [...lru.rkeys()] });
  });
  await fc.assert(agrees, { seed: 1 });
});

test('every lesson passes, and says what each term is before it uses it', async () => {
  for (const lesson of LESSON_NAMES) {
    const { outcome, report } = await taught(lesson);
    assert.equal(outcome, 'passed', report.conclusion);
    const blocks = report.blocks.slice(1, -1).map(({ kind, ...block }) => JSON.stringify(Object.values(block)));
    for (const [term, meaning] of Object.entries(TERMS)) {
      const used = new RegExp(`\\b${term}s?\\b`, 'i');
      const first = blocks.find((block) => used.test(block));
      assert.ok(first?.includes(meaning) ?? true, `${lesson} uses "${term}" before it explains it: ${first}`);
      // The conclusion is read before the rest, and "lock" is in the question above it.
      const at = report.conclusion.search(used);
      const explained = at < 0 || term === 'lock' || report.conclusion.startsWith(`${term} (`, at);
      assert.ok(explained, `${lesson} concludes with "${term}": ${report.conclusion}`);
    }
  }
});

test('the longest keys give a short report, and whole figures', async () => {
  const keys = ['x'.repeat(8000), ...Array.from({ length: 5999 }, (_, n) => String.fromCodePoint(0x4e00 + (n % 999)))];
  const { ended } = await reach('Reading with room', 'lru', '--capacity', '1000', '--keys', keys.join('、'));
  await cli.json('stop');
  const { data, blocks } = (await ended).report;
  assert.deepEqual([data.hits, data.misses, data.kept.length], [5000, 1000, 1000]);
  assert.ok(JSON.stringify(blocks).length < 8000);
});

test("the stampede counts nobody else's reads", async () => {
  let [reading, reads] = [true, 0];
  const others = (async () => {
    while (reading) await gateway.page(1 + (reads++ % 1000));
  })();
  // Each edit makes a read of that page go to the database.
  const editor = (async () => {
    while (reading) await gateway.edit(1, { description: `${reads}` }).then(() => gateway.page(1));
  })();
  const { separate, shared } = await cli.json('lesson', 'stampede').finally(() => (reading = false));
  await Promise.all([others, editor]);
  assert.deepEqual([separate.queries, shared.queries, shared.loads], [8 * separate.loads, 8, 1]);
});

test('the ring lesson says so when the ring loses', async () => {
  const { data, conclusion, blocks } = (await taught('ring', '--nodes', '1', '--points', '2')).report;
  assert.ok(data.ringMoved > data.moduloMoved);
  assert.match(
    conclusion,
    new RegExp(`moved ${data.moduloMoved} of.*moved ${data.ringMoved}\\. Here the ring moved more`),
  );
  assert.deepEqual(
    blocks.find(({ bars }) => bars).bars.map(({ tone }) => tone),
    ['good', 'bad', undefined],
  );
});

test('at its maximum the ring lesson leaves the lab answering: it refuses a switch, and is spoiled by one on the API', async () => {
  const { ended } = await reach('Placing', 'ring', '--keys', '200000', '--nodes', '100', '--points', '5000');
  assert.equal((await lab.send('PATCH', '/api/switches', { stage: 'tuned' })).status, 409);
  assert.match((await lab.call('GET', '/api/runs')).current.text, /^Placing/);
  await gateway.call('PATCH', '/switches', { stage: 'tuned' });
  const { outcome, report } = await ended;
  assert.deepEqual([outcome, report.blocks], ['spoiled', []]);
});

test('Stop gives the figures so far, and no verdict', async () => {
  const { ended } = await reach('Timing lock 2', 'lock');
  await lab.call('POST', '/api/stop', {});
  const { outcome, report } = await ended;
  assert.deepEqual([outcome, report.data.transactional.roundTrips, report.data.queued], ['stopped', 8, undefined]);
  assert.equal(report.blocks.find(({ rows }) => rows).rows[0][0], 'WATCH/MULTI');
  assert.match(report.conclusion, /^Stopped/);
});

test('with Redis away, a lesson names the cause and draws no conclusion from it', async () => {
  const [{ pid }] = status.redis;
  process.kill(pid, 'SIGSTOP');
  const { error } = await cli.json('lesson', 'stampede').finally(() => process.kill(pid, 'SIGCONT'));
  assert.match(error, /needs Redis/);
});
