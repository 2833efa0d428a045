import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { pino } from 'pino';
import { readConfig } from '../../services/api/src/config.ts';
import { startService } from '../../services/api/src/service.ts';
import { ApiClient, sourceOf } from '../../services/lab/src/api-client.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { until } from '../../services/lab/src/until.ts';

/** The ACL in the manual, as a line of redis.conf, for the user `shop` with the password `p@ss`. */
export const documentedAcl = () =>
  readFileSync(inPackage('docs/scaling.md'), 'utf8')
    .match(/^ACL SETUSER (.*)$/m)[1]
    .replace(/^/, 'user ')
    .replace('>secret', '>p@ss');

/** A self-signed server.crt and server.key in the site's home. */
export async function certificate(site, names: string) {
  const [cert, key] = ['server.crt', 'server.key'].map((name) => join(site.home, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test'.split(' ');
  await execa('openssl', [...request, '-addext', `subjectAltName=${names}`, '-out', cert, '-keyout', key]);
  const files = [`tls-cert-file "${cert}"`, `tls-key-file "${key}"`, `tls-ca-cert-file "${cert}"`];
  return { cert, key, redisTls: (port) => [`tls-port ${port}`, ...files, 'tls-auth-clients no'] };
}

/** An instance of the shop, closed when the test ends, that keeps what it logs. */
export async function loggingApi(servers, settings = {}) {
  const lines: string[] = [];
  const log = pino({ level: 'info' }, { write: (line) => void lines.push(line) });
  const service = await startService(readConfig({ ...servers.env, ...settings }), log);
  servers.later(service.close);

  /** Waits for an outage to end, and asserts that it was logged once each way, with its cause and no password. */
  async function loggedOnce(begin: RegExp, cause: RegExp, end: RegExp) {
    const matching = (pattern) => lines.filter((line) => pattern.test(JSON.parse(line).msg));
    await until(`a line like ${end}`, () => matching(end).length, 8000);
    assert.deepEqual([matching(begin).length, matching(end).length], [1, 1], lines.join(''));
    assert.match(matching(begin)[0], cause);
    for (const password of ['p@ss', 'p%40ss', ...Object.values<string>(servers.site.passwords)])
      assert.ok(!lines.join().includes(password));
  }
  return Object.assign(new ApiClient(service.url), { service, lines, loggedOnce });
}

export const hitsReturn = (api, id) =>
  until('hits', async () => ['redis', 'memory'].includes(sourceOf(await api.send('GET', `/products/${id}`))), 5000);

export const buy = (api, id) => api.send('POST', `/products/${id}/purchases`, { quantity: 1 });

export const statuses = (replies) => [...new Set(replies.map(({ status }) => status))];
