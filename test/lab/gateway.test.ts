// nginx with the shipped config, in front of stand-in instances that fail on cue.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { addGateway } from '../../services/lab/src/launcher/front.ts';
import { freePort } from '../../services/lab/src/launcher/ports.ts';
import { Site } from '../../services/lab/src/launcher/site.ts';
import { findTools } from '../../services/lab/src/launcher/tools.ts';
import { answerWhileSending } from '../support/socket.ts';

const { nginx } = await findTools(['nginx'], console.error);

/** Each instance notes what it receives. On /die it hangs up, as one that is killed after its commit does. */
async function startGateway(t) {
  const received = [];
  const instances = [0, 1].map(() =>
    createServer({ maxHeaderSize: 100_000 }, (request, response) => {
      if (request.url !== '/healthz') received.push(`${request.method} ${request.url}`);
      if (request.url === '/die') request.socket.destroy();
      else response.writeHead(204).end();
    }).listen(0, '127.0.0.1'),
  );
  await Promise.all(instances.map((server) => once(server, 'listening')));
  const urls = instances.map((server) => `http://127.0.0.1:${server.address().port}`);
  const site = new Site(mkdtempSync(join(tmpdir(), 'shelflife-test-')));
  const port = await freePort();
  const { child, url } = addGateway(site, nginx, '127.0.0.1', port, urls);
  const stopInstance = (n) => instances[n].close().closeAllConnections();
  t.after(async () => {
    await site.stop();
    [0, 1].forEach(stopInstance);
    rmSync(site.home, { recursive: true });
  });
  await child.start();
  return { gateway: new ApiClient(url), port, received, stopInstance };
}

for (const [method, attempts] of Object.entries({ DELETE: 1, POST: 1, PATCH: 1, GET: 2 })) {
  test(`a ${method} whose instance dies is ${attempts === 1 ? 'not sent again' : 'sent to the other'}`, async (t) => {
    const { gateway, received } = await startGateway(t);
    const { status, headers, json } = await gateway.send(method, '/die');
    assert.deepEqual([status, json().status, headers['retry-after']], [503, 503, '1']);
    assert.equal(headers['x-request-id'], json().requestId);
    assert.equal(Math.min(received.length, 2), attempts);
  });
}

test('a DELETE that could not be sent goes to the other instance, once', async (t) => {
  const { gateway, received, stopInstance } = await startGateway(t);
  stopInstance(0);
  const paths = [1, 2, 3, 4].map((id) => `/products/${id}?a=%20`);
  for (const path of paths) assert.equal((await gateway.send('DELETE', path, {})).status, 204);
  assert.deepEqual(
    received,
    paths.map((path) => `DELETE ${path}`),
  );
  stopInstance(1);
  for (const path of paths) assert.equal((await gateway.send('DELETE', path)).json().status, 503);
});

test('large cookies pass, and whatever nginx refuses gets a problem document, not a reset', async (t) => {
  const { gateway, port } = await startGateway(t);
  assert.equal((await gateway.send('GET', '/', undefined, { cookie: `a=${'x'.repeat(30_000)}` })).status, 204);

  const long = 'x'.repeat(33_000);
  for (const [status, line, header = 'Accept: */*'] of [
    [400, 'GET /%zz HTTP/1.1'],
    [400, 'GET /../a HTTP/1.1'],
    [400, 'get / HTTP/1.1'],
    [400, 'POST / HTTP/1.1', 'Content-Length: many'],
    [404, 'GET /.read HTTP/1.1'],
    [404, 'GET /.problem HTTP/1.1'],
    [405, 'TRACE / HTTP/1.1'],
    [413, 'POST /a.html HTTP/1.1', 'Content-Length: 300000'],
    [413, 'DELETE /a HTTP/1.1', 'Content-Length: 300000'],
    [414, `GET /${long} HTTP/1.1`],
    [431, 'GET / HTTP/1.1', `Cookie: a=${long}`],
    [501, 'POST / HTTP/1.1', 'Transfer-Encoding: gzip'],
    [505, 'GET / HTTP/2.0'],
  ]) {
    const request = `${line}\r\nHost: 127.0.0.1\r\nConnection: close\r\n${header}\r\n\r\n`;
    const [head, body] = (await answerWhileSending(port, request)).split('\r\n\r\n');
    assert.match(head, new RegExp(`^HTTP/1.1 ${status} .*Content-Type: application/problem\\+json`, 's'));
    const problem = JSON.parse(body);
    assert.deepEqual([problem.status, Object.values(problem).every(Boolean)], [status, true]);
  }
});
