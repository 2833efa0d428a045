import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Database } from '../../services/api/src/db/database.ts';
import { burstSender } from '../../services/api/src/http/burst.ts';
import { refusals } from '../../services/api/src/http/refusals.ts';
import { ApiClient } from '../../services/lab/src/api-client.ts';
import { freePort } from '../../services/lab/src/launcher/ports.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { until } from '../../services/lab/src/until.ts';
import { statuses } from '../support/real-servers.ts';
import { log, startServers, times } from '../support/servers.ts';

const servers = await startServers();

for (const [trouble, skip, output] of [
  ['is on a full disk', !existsSync('/dev/full') && 'there is no /dev/full', () => openSync('/dev/full', 'w')],
  ['is never read', false, () => 'pipe'],
]) {
  test(`an instance whose log ${trouble} goes on answering, and stops when told`, { skip }, async () => {
    const PORT = await freePort();
    const child = spawn(process.execPath, [inPackage('dist/services/api/src/main.js')], {
      env: { ...servers.env, PORT, LOG_LEVEL: 'debug' },
      stdio: ['ignore', output(), 'inherit'],
    });
    servers.later(() => child.kill('SIGKILL'));
    const api = new ApiClient(`http://127.0.0.1:${PORT}`);
    await until('the instance', () => api.page(1));
    // Each logs its URL, which makes 3 MB in all.
    assert.deepEqual(statuses(await times(100, () => api.send('GET', `/products/1?${'x'.repeat(30_000)}`))), [200]);
    await api.edit(1, { priceCents: 1 });
    child.kill('SIGTERM');
    assert.deepEqual(await once(child, 'exit', { signal: AbortSignal.timeout(10_000) }), [0, null]);
  });
}

test('thousands who wait for a connection are refused after the wait, not at once, and all with one error', async () => {
  const limits = { poolSize: 1, waitMs: 500, statementMs: 1000, log };
  const database = new Database({ name: 'primary', url: servers.env.DATABASE_URL, ...limits });
  servers.later(() => database.close());
  await servers.session(database);
  const errors = [];
  const waiting = times(4000, () => database.query({ text: 'SELECT' }).catch((error) => errors.push(error)));
  assert.equal(database.pool.waitingCount, 4000);
  await waiting;
  assert.deepEqual([errors.length, new Set(errors).size, errors[0].statusCode], [4000, 1, 503]);
});

test('refusals are held back only for a crowd, and not at first', () => {
  const holdsAt = (perSecond) => {
    const note = refusals(log);
    const holds = Array.from({ length: 5 * perSecond }, (_, n) =>
      note(new Error('Busy.'), 'id', (1000 * n) / perSecond),
    );
    return [holds[2 * perSecond], holds.at(-1)];
  };
  assert.deepEqual(holdsAt(50), [0, 0]);
  assert.deepEqual(holdsAt(1000), [0, 700]);
});

test('a turn of the event loop ends 128 responses at most, in order', async () => {
  const end = burstSender(createServer());
  const ended = [];
  for (let n = 0; n < 200; n++) end({ end: (body) => ended.push(body) }, n);
  await nextTurn();
  assert.equal(ended.length, 128);
  await nextTurn();
  assert.deepEqual(ended, [...Array(200).keys()]);
});

test('connections that are waiting are all accepted before any is served', async () => {
  let accepted = 0;
  const server = createServer((_request, response) => end(response, `accepted ${accepted}`));
  const end = burstSender(server.on('connection', () => accepted++));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  servers.later(() => server.close());
  const first = once(server, 'request').then(() => accepted);
  const replies = await times(100, () => {
    const socket = connect(server.address().port, '127.0.0.1');
    socket.write('GET / HTTP/1.0\r\n\r\n');
    return text(socket);
  });
  assert.equal(await first, 100);
  for (const reply of replies) assert.match(reply, /accepted 100$/);
});
