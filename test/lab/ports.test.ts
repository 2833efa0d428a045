import assert from 'node:assert/strict';
import { test } from 'node:test';
import { freePort, requirePublicPorts } from '../../services/lab/src/launcher/ports.ts';

test('no private server is given a public port, though nothing listens there yet', async () => {
  // Below the range that the other tests pick from.
  const ports = { API_PORT: 19_990, CONSOLE_PORT: 19_991, PROMETHEUS_PORT: 19_992 };
  await requirePublicPorts({ BIND_ADDRESS: '127.0.0.1', ...ports });
  assert.ok((await freePort(ports.API_PORT)) > ports.PROMETHEUS_PORT);
});
