// The server that the API and the console share, closing on clients that are still sending.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { test } from 'node:test';
import { pino } from 'pino';
import { Problem } from '../../services/api/src/http/problems.ts';
import { createServer } from '../../services/api/src/http/server.ts';
import { answerWhileSending } from '../support/socket.ts';

async function start(t) {
  const app = createServer(pino({ enabled: false }));
  const done = [];
  app.post('/', async ({ body }) => ({ count: done.push(body) }));
  async function refuseOnceStalled({ socket }) {
    if (!socket.isPaused()) await once(socket, 'pause');
    throw new Problem(401, 'No.');
  }
  app.post('/stalled', { onRequest: refuseOnceStalled }, async () => ({}));
  await app.listen({ host: '127.0.0.1', port: 0 });
  t.after(() => app.close());
  return { server: app.server, port: app.server.address().port, done };
}

const post = (path, length, header = 'Accept: */*') =>
  `POST ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n${header}\r\n\r\n`;

for (const [status, what, request] of [
  [400, 'bytes that are not HTTP', 'hello\r\n\r\n'],
  [401, 'a body that nothing reads', post('/stalled', 1e8, 'Connection: close').padEnd(500_000)],
  [413, 'a body that is too large', post('/', 1e8)],
  [431, 'headers that are too large', post('/', 1e8, `Cookie: ${'x'.repeat(200_000)}`)],
]) {
  test(`${what}: the client gets a ${status}, not a reset`, async (t) => {
    const { port } = await start(t);
    const [, body] = (await answerWhileSending(port, request)).split('\r\n\r\n');
    assert.equal(JSON.parse(body).status, status);
  });
}

test('a request that follows the last answer is not carried out', async (t) => {
  const { port, done } = await start(t);
  assert.match(await answerWhileSending(port, `${post('/', 1)}{`, `${post('/', 2)}{}`), /^HTTP\/1.1 400/);
  assert.deepEqual(done, []);
});

test('a refused client that never leaves is cut off', { timeout: 20_000 }, async (t) => {
  const { server, port } = await start(t);
  const client = connect({ port, host: '127.0.0.1', allowHalfOpen: true }).resume();
  t.after(() => client.destroy());
  const [socket] = await once(server, 'connection');
  client.write(post('/', 1e8));
  await once(socket, 'close');
  assert.equal(client.writableEnded, false);
});
