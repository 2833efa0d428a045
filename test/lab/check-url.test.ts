import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { setDefaultCACertificates } from 'node:tls';
import { parse, stringify } from 'lossless-json';
import * as read from '../../services/lab/src/check/url/arguments.ts';
import { checkUrl } from '../../services/lab/src/check/url/check.ts';
import { Service } from '../../services/lab/src/check/url/service.ts';
import { until } from '../../services/lab/src/until.ts';
import { freshCli } from '../support/cli.ts';
import { certificate } from '../support/real-servers.ts';

const ROW =
  '{"key":12345678901234567890,"price":19.90,"cost":"4.50","title":"Tea \\"pot\\"","stock":{"left":3,"shelf":"b"},"tags":["a"],"note":null}';

/** Two instances on one store. `lagMs` is how long the second takes to see a write; `on` may answer in a request's place. */
async function service(
  t,
  { lagMs = 0, on = (_request) => undefined, apply = (row, body) => ({ ...row, ...body }) } = {},
) {
  const rows = new Map(['1', '2', 'a/b'].map((id) => [id, [{ at: -Infinity, json: ROW }]]));
  const requests = [];
  async function instance(lag) {
    const server = createServer(async (request, response) => {
      const id = decodeURIComponent(request.url.split('/').at(-1));
      const seen = { method: request.method, id, headers: request.headers, body: await text(request), lag };
      requests.push(seen);
      const history = rows.get(id);
      const [status, body] = on(seen) ?? (history ? [] : [404]);
      if (status) return void response.writeHead(status).end(body);
      if (request.method === 'GET')
        return void response.end(history.findLast(({ at }) => at <= performance.now() - lag).json);
      history.push({ at: performance.now(), json: stringify(apply(parse(history.at(-1).json), parse(seen.body))) });
      response.writeHead(204).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }
  const url = [await instance(0), await instance(lagMs)];
  const said = [];
  const run = { id: 'test', signal: new AbortController().signal, say: (line) => said.push([line, writes().length]) };
  const writes = () => requests.filter(({ method }) => method !== 'GET');
  const routes = { read: read.readRoute('/items/{id}'), write: read.writeRoute('PATCH /items/{id}') };
  return {
    url,
    said,
    requests,
    writes,
    stored: (id = '1') => rows.get(id).at(-1).json,
    async check(options = {}) {
      const report = await checkUrl(run, {
        url,
        ...routes,
        field: 'price',
        ids: ['1'],
        seconds: 0.5,
        rate: 300,
        ...options,
      });
      return { ...report, ...report.data };
    },
  };
}

describe('check --url', { concurrency: 4 }, () => {
  for (const field of ['price', 'cost', 'title', 'stock.left', 'stock.shelf', 'tags[0]']) {
    test(`a fresh service passes on ${field}, and every digit is put back`, async (t) => {
      const own = await service(t);
      const result = await own.check({ field, ids: ['1', 'a/b'] });
      assert.deepEqual(result, {
        ...result,
        ok: true,
        staleReads: 0,
        staleShare: 0,
        longestStaleMs: 0,
        restored: true,
      });
      assert.deepEqual([own.stored('1'), own.stored('a/b')], [ROW, ROW]);
      assert.deepEqual(new Set(own.requests.map(({ id }) => id)), new Set(['1', 'a/b']));
      assert.equal(own.said.find(([line]) => /This writes to/.test(line))[1], 0);
    });
  }

  test('a lagging instance fails, with how long and a timeline, unless that much is allowed', async (t) => {
    const result = await (await service(t, { lagMs: 400 })).check();
    assert.deepEqual([result.ok, result.urls[0].staleReads, result.urls[1].staleReads], [false, 0, result.staleReads]);
    assert.equal(result.staleShare, result.staleReads / result.reads);
    assert.ok(result.longestStaleMs > 100 && result.longestStaleMs <= 400, `${result.longestStaleMs}`);
    assert.match(
      result.blocks[0].steps.map((step) => step.text).join(),
      /write of 20 sent.*acknowledged.*read shows 19.90/,
    );
    const allowed = await (await service(t, { lagMs: 400 })).check({ allowStale: 500 });
    assert.deepEqual([allowed.ok, allowed.staleReads, allowed.excusedReads > 0], [true, 0, true]);
  });

  test('a copy that is never dropped outlasts an allowance that is longer than the writes', async (t) => {
    const result = await (await service(t, { lagMs: 1e9 })).check({ allowStale: 1000 });
    assert.deepEqual([result.ok, result.stillStale, result.longestStaleMs > 1000], [false, true, true]);
  });

  test('a PUT sends the whole document, and a template and headers are sent as given', async (t) => {
    const put = await service(t, { apply: (_row, body) => body });
    assert.equal((await put.check({ write: read.writeRoute('put /items/:id') })).ok, true);
    assert.equal(put.stored(), ROW);
    const wrapped = await service(t, { apply: (row, { item }) => ({ ...row, title: item.title }) });
    const body = '{"item": {"title": "{value}", "id": {id}}}';
    assert.equal((await wrapped.check({ field: 'title', body, header: read.headers('X-Key: a: b') })).ok, true);
    assert.equal(wrapped.writes()[0].body, '{"item": {"title": "Tea \\"pot\\"", "id": 1}}');
    assert.ok(wrapped.requests.every(({ headers }) => headers['x-key'] === 'a: b'));
  });

  test('it keeps to the rate', async (t) => {
    const own = await service(t);
    const start = performance.now();
    await own.check({ rate: 40, ids: ['1', '2'] });
    assert.ok(own.requests.length <= 10 + (40 * (performance.now() - start)) / 1000);
  });

  for (const [options, message, behaviour] of [
    [{ field: 'prise' }, /no field "prise".*stock\.left/],
    [{ field: 'constructor' }, /no field/],
    [{ field: 'id' }, /holds the id itself/, { on: () => [200, '{"id":1}'] }],
    [{ field: 'note' }, /is null/],
    [{ field: 'key' }, /at most 15 digits/],
    [{ ids: ['1', '9'] }, /items\/9 answered 404/],
    [{ write: read.writeRoute('PATCH /items/2') }, /needs \{id\}/],
    [{ body: '{"price": 1}' }, /needs \{value\}/],
    [{ body: '{price: {value}}' }, /must be JSON/],
    [{}, /not answer with JSON: <b> \[2J/, { on: () => [200, '<b>\u001b[2J'] }],
    [{}, /already disagree/, { on: ({ lag }) => (lag && [200, '{"price":1}']) || undefined, lagMs: 1 }],
  ]) {
    test(`nothing is written when ${message.source}`, async (t) => {
      const own = await service(t, behaviour);
      await assert.rejects(own.check(options), message);
      assert.equal(own.writes().length, 0);
    });
  }

  test('no marker is written if the old value could not be written back, or the write empties other fields', async (t) => {
    let writes = 0;
    const versioned = await service(t, {
      on: ({ method }) => (method !== 'GET' && writes++ ? [409, 'old version'] : undefined),
    });
    await assert.rejects(versioned.check(), /409: old version/);
    assert.equal(versioned.stored(), ROW);
    await assert.rejects(
      (await service(t, { apply: (_row, body) => body })).check(),
      /emptied.*key: 12345678901234567890/s,
    );
  });

  const after = (requests, answer) => {
    let seen = 0;
    return (request) => (++seen > requests ? answer(request) : undefined);
  };
  for (const [message, behaviour, options] of [
    [/accepted and never showed/, { apply: (row) => row }],
    [/Too few reads: \d through/, {}, { rate: 10, seconds: 0.1 }],
    [/Too few reads: most/, { lagMs: 1, on: after(5, ({ lag }) => (lag ? [503] : undefined)) }],
    [
      /showed 7 for 1, which this check did not write/,
      { on: after(9, ({ method }) => (method === 'GET' ? [200, '{"price":7}'] : undefined)) },
    ],
    [/No write to 1 succeeded/, { on: ({ body }) => (/:\d+}/.test(body) ? [422] : undefined) }],
  ]) {
    test(`it cannot judge, and fails: ${message.source}`, async (t) => {
      const own = await service(t, behaviour);
      const result = await own.check(options);
      assert.match(result.conclusion, message);
      assert.deepEqual([result.ok, own.stored()], [false, ROW]);
    });
  }

  test('a value that cannot be put back fails the check, and is printed', async (t) => {
    const own = await service(t, { on: after(9, ({ body }) => (body.includes('19.90') ? [500] : undefined)) });
    const result = await own.check();
    assert.deepEqual([result.ok, result.notRestored], [false, [{ id: '1', original: '19.90' }]]);
    assert.match(result.blocks.at(-1).text, /NOT PUT BACK: set price of 1 to 19.90/);
  });

  test('options are read as people type them, and ambiguous ones are refused', () => {
    assert.deepEqual(read.urls('localhost:1/api/, http://localhost:2'), [
      'http://localhost:1/api',
      'http://localhost:2',
    ]);
    assert.deepEqual(read.ids(' 1, 2,,1 ', ['3']), ['3', '1', '2']);
    assert.deepEqual(['0', '250ms', '1.5 s'].map(read.milliseconds), [0, 250, 1500]);
    assert.throws(() => read.milliseconds('500'), /unit/);
    assert.throws(() => read.writeRoute('DELETE /items/{id}'), /PATCH or PUT or POST/);
    assert.throws(() => read.ids('..'), /another path/);
    assert.throws(() => read.urls('http://me:secret@localhost'), /header/);
  });
});

test('clients keep a connection each to a service that offers HTTP/2', async (t) => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'shelflife-'));
  const files = await certificate({ home: folder.path }, 'IP:127.0.0.1');
  const [cert, key] = [files.cert, files.key].map((file) => readFileSync(file, 'utf8'));
  setDefaultCACertificates([cert]);
  const server = createSecureServer({ cert, key, allowHTTP1: true }, (request, response) =>
    response.end(`"${request.socket.remotePort}"`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const own = new Service({ read: read.readRoute('/items/{id}') });
  t.after(() => own.close().then(() => server.close()));

  const port = () => own.read(`https://127.0.0.1:${server.address().port}`, '1');
  await port();
  assert.equal(new Set(await Promise.all([port(), port(), port()])).size, 3);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`the command needs no stack, and ${signal} puts the values back`, async (t) => {
    const own = await service(t);
    const cli = await freshCli();
    const where = own.url.flatMap((url) => ['--url', url]);
    const what = ['--read', 'GET /items/{id}', '--write', 'PATCH /items/{id}', '--field', 'price', '--ids', '1,2'];
    const checking = cli.run(['check', ...where, ...what, '--seconds', '60', '--json']);
    await until('markers', () => own.stored('1') !== ROW && own.stored('2') !== ROW);
    checking.kill(signal);
    const { stdout, exitCode } = await checking;
    const { ok, restored, writes } = JSON.parse(stdout);
    assert.deepEqual([ok, restored, writes > 0, exitCode > 0], [false, true, true, true]);
    assert.deepEqual([own.stored('1'), own.stored('2')], [ROW, ROW]);
  });
}
