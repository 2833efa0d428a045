import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { describe } from '../../services/lab/src/traffic/describe.ts';
import { commonLine, predicted, START } from '../support/logs.ts';

/** With a 30 s TTL: miss, hit, write, miss, miss, hit, expired. */
const REQUESTS = [
  [0, 'GET', '/p/1?a=1,2'],
  [10, 'GET', '/p/1?a=1,2'],
  [20, 'PUT', '/p/1'],
  [20, 'GET', '/p/1?a=1,2'],
  [25, 'GET', '/café'],
  [49, 'GET', '/p/1?a=1,2'],
  [55, 'GET', '/café'],
].map(([at, method, url], id) => {
  const iso = new Date((START + at) * 1000).toISOString();
  return { id, at, method, url, bytes: 1500, epoch: START + at, iso, clock: iso.slice(11, 19), day: iso.slice(8, 10) };
});

async function assertRight(contents, options = {}, skipped = 0) {
  const { results, ...all } = await predicted(contents, { ttl: '30', ...options });
  assert.deepEqual(
    [all.reads, all.writes, all.keys, all.seconds, all.skipped, results[0].readsSaved, results[0].peakBytes],
    [6, 1, 2, 55, skipped, 2, 3000],
  );
  return all;
}

const each = (line) => REQUESTS.flatMap(line);
const objects = (record) => each(record).map((one) => JSON.stringify(one));
const csv = (time) => ['time,method,url,bytes', ...each((r) => `"${time(r)}",${r.method},"${r.url}",1500`)];
const COMMON = each(commonLine);

const FORMATS = {
  common: COMMON,
  'combined, with more fields': COMMON.map((line) => `shop.example:443 ${line} "http://x/[1]" "a \\"b\\" c" 0.003`),
  'common from compose': COMMON.map((line) => `\u001b[36mweb-1  | \u001b[0m2020-01-01T00:00:00.1Z ${line}`),
  'nginx JSON': objects((r) => ({
    time_iso8601: r.iso,
    request: `${r.method} ${r.url} HTTP/2.0`,
    uri: r.url.split('?')[0],
    status: '200',
    body_bytes_sent: '1500',
    request_time: '0.002',
  })),
  'nginx JSON with args': objects(({ epoch, method, url }) => {
    const [uri, args = ''] = url.split('?');
    return { msec: `${epoch}.000`, request_method: method, uri, args, status: 200, bytes_sent: 1500 };
  }),
  Caddy: objects((r) => ({
    level: 'info',
    ts: r.epoch,
    request: { method: r.method, uri: r.url },
    size: 1500,
    status: 200,
  })),
  'pino-http from compose': objects(({ epoch, method, url }) => ({
    level: 30,
    time: epoch * 1000,
    req: { method, url, query: { a: '1' } },
    res: { statusCode: 200, headers: { 'content-length': '1500' } },
  })).map((line) => `api-1  | ${line}`),
  Fastify: objects(({ id, epoch, method, url }) => [
    { level: 30, time: epoch * 1000, reqId: `req-${id}`, req: { method, url }, msg: 'incoming request' },
    { level: 30, time: epoch * 1000, reqId: `req-${id}`, res: { statusCode: 200 }, bytes: 1500 },
  ]),
  TSV: [
    'agent\ttime\tmethod\turl\tresponse\tbytes',
    ...each((r) => `"odd\t${r.epoch}\t${r.method}\t${r.url}\t200\t1500`),
  ],
  'CSV from a spreadsheet': [
    'Date;Time; HTTP Method ;URL;Note;Size (bytes)',
    ...each((r) => [`${r.day}.03.2024;${r.clock};${r.method.toLowerCase()}; ${r.url} ;"two\nlines";1.500`, ';;;;;']),
  ],
  'times in another zone': csv((r) =>
    r.id % 2 ? r.iso : new Date((r.epoch + 3600) * 1000).toISOString().replace('Z', '+01:00'),
  ),
  'times as in SQL': csv((r) => `2024-03-${r.day} ${r.clock}.000+00`),
  'times with the month first': csv((r) => `03/${r.day}/2024 ${r.clock}`),
  'times as Kibana exports them': csv((r) => `Mar ${r.day}, 2024 @ ${r.clock}.000`),
  'times as in HTTP': csv((r) => new Date(r.iso).toUTCString()),
  'times in nanoseconds': csv((r) => `${r.epoch}000000000`),
  'CRLF and a byte-order mark': `\ufeff${csv((r) => r.iso).join('\r\n')}`,
  'UTF-16, as PowerShell saves it': Buffer.from(`\ufeff${COMMON.join('\r\n')}\r\n`, 'utf16le'),
  gzip: gzipSync(COMMON.join('\n')),
};
for (const [name, content] of Object.entries(FORMATS)) test(`reads ${name}`, () => assertRight([content]));

test('rotated files give one result in any order, though one second spans two of them', async () => {
  const [oldest, older, newest] = [gzipSync(COMMON.slice(0, 3).join('\n')), COMMON.slice(3, 5), COMMON.slice(5)];
  assert.equal((await assertRight([newest, older, '', oldest])).outOfOrder, 0);
  await assertRight([older, oldest, newest]);
});

test('options name unusual fields and times', async () => {
  const lines = objects((r) => ({ time: 3, t: r.at * 1000, in: { how: r.method, what: r.url }, rc: 200, out: 1500 }));
  const fields = { timeField: 't', methodField: 'in.how', urlField: 'in.what', statusField: 'rc', bytesField: 'out' };
  await assertRight([lines], { ...fields, timeFormat: 'ms' });
  await assertRight([csv((r) => `0${r.day - 12}/03/2024 ${r.clock}.000`)], { timeFormat: 'dd/MM/yyyy HH:mm:ss.SSS' });
});

test('lines that are not requests, or step back, are counted with an example that stays text', async () => {
  const noise = Array(300).fill('db-1 | \u001b]0;title\u0007 starting \u202e');
  const lines = [...noise, '', COMMON[1], COMMON[0], ...COMMON.slice(2), FORMATS.Caddy[0], 'x'.repeat(300_000)];
  const { remarks } = await assertRight([lines], {}, 302);
  assert.deepEqual(
    remarks.map(({ kind, count, example }) => `${count} ${kind} at ${example.line}`),
    ['300 skipped at 1', '1 outOfOrder at 303', '1 skipped at 309', '1 skipped at 310'],
  );
  assert.equal(remarks[0].example.text, 'db-1 | \\u{1b}]0;title\\u{7} starting \\u{202e}');

  const { blocks } = describe(await predicted([[0, 1].map((at) => commonLine({ at, url: '/\u001b[2J' }))]));
  assert.ok(JSON.stringify(blocks).includes('/\\\\u{1b}[2J') && !JSON.stringify(blocks).includes('\\u001b'));
});

test('a title above a header, a repeated header and an application’s own messages are not requests', async () => {
  const [header, ...rows] = csv((r) => r.iso);
  await assertRight([['Export of 14 March', '', header, ...rows.slice(0, 3), header, ...rows.slice(3)]], {}, 1);
  await assertRight([['{"level":30,"time":1710374370000,"url":"http://localhost"}', ...FORMATS.Fastify]], {}, 1);
  await assertRight([['{"ts":null,"url":"/a","status":200}', ...FORMATS.Caddy]], {}, 1);
});

test('one key a line, with or without a header', async () => {
  for (const lines of [
    [' 7', 'page', '', '7 ', '/a?b=1,2'],
    ['key', '7', 'page', '7', 'user:1'],
  ]) {
    const { reads, keys, missing } = await predicted([lines]);
    assert.deepEqual([reads, keys, missing], [4, 3, ['time', 'method', 'status', 'bytes']]);
  }
});

test('a file that yields nothing, or whose times are ambiguous, gets its cause', async () => {
  const cases = [
    [[''], /it is empty/],
    [[['Dear reader, this is prose.', 'It has no requests in it']], /line 1 is not a request: "Dear reader/],
    [[Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 1, 2])], /not text/],
    [[gzipSync(COMMON.join('\n')).subarray(0, 60)], /gzip data is cut short/],
    [[csv((r) => r.iso).slice(1)], /no header names a column for the URL.*--url-field/],
    [[[commonLine({ url: '/', status: 404 })]], /line 1 is neither a read answered 200/],
    [[[COMMON[2]]], /only writes/],
    [[['url,method', '/a,', '/b,']], /line 2 has no HTTP method/],
    [[csv((r) => `01/02/2024 ${r.clock}`)], /line 2: the date "01\/02\/2024" could have its day or its month first/],
    [[csv((r) => 45_364 + r.at / 86_400)], /line 2: the time 45364 is too small.*--time-format/],
    [[csv((r) => r.clock)], /line 2 has no time with a date and seconds/],
    [[csv((r) => r.iso.slice(0, 10))], /line 2 has no time with a date and seconds/],
    [[COMMON, ['a', 'b']], /some requests have times and some have none/],
    [[COMMON], /--key does not match/, { key: /^\/products/ }],
    [[FORMATS.Caddy], /has no field "when"/, { timeField: 'when' }],
  ];
  for (const [contents, cause, options] of cases) await assert.rejects(predicted(contents, options), cause);
});
