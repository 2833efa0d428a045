import assert from 'node:assert/strict';
import { chmodSync, chownSync, copyFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { sourceOf } from '../../services/lab/src/api-client.ts';
import { freePort } from '../../services/lab/src/launcher/ports.ts';
import { addRedis } from '../../services/lab/src/launcher/redis.ts';
import { inPackage } from '../../services/lab/src/paths.ts';
import { until } from '../../services/lab/src/until.ts';
import { certificate, documentedAcl } from '../support/real-servers.ts';
import { create, startServers } from '../support/servers.ts';

const servers = await startServers();
const { site, sql } = servers;

test('the API runs alone over TLS, with only the documented grants', async () => {
  const { cert, redisTls } = await certificate(site, 'DNS:localhost,IP:127.0.0.1');
  const data = join(site.home, 'postgres/primary');
  for (const name of ['server.crt', 'server.key']) {
    copyFileSync(join(site.home, name), join(data, name));
    chownSync(join(data, name), statSync(data).uid, -1);
    chmodSync(join(data, name), 0o600);
  }
  for (const statement of [
    'ALTER SYSTEM SET ssl = on',
    'SELECT pg_reload_conf()',
    'CREATE DATABASE own',
    "CREATE ROLE tenant LOGIN PASSWORD 'p@ss/word'",
  ])
    await sql(statement);
  const admin = servers.postgres.primary.adminUrl.replace(/shelflife$/, 'own');
  await execa(join(servers.tools.postgres, '../psql'), [admin, '-c', 'GRANT CREATE ON SCHEMA public TO tenant']);

  const port = await freePort();
  await (
    await addRedis(site, servers.tools['redis-server'], 'tls', [...redisTls(port), documentedAcl()])
  ).child.start();

  const api = await servers.apiProcess({
    DATABASE_URL: `postgres://tenant:p%40ss%2Fword@127.0.0.1:${new URL(admin).port}/own?sslmode=verify-full`,
    REPLICA_URL: '',
    REDIS_URL: `rediss://shop:p%40ss@127.0.0.1:${port}`,
    NODE_EXTRA_CA_CERTS: cert,
  });
  const id = await create(api);
  await api.edit(id, { priceCents: 2 });
  await until('a hit', async () => sourceOf(await api.send('GET', `/products/${id}`)) === 'redis', 3000);
  assert.deepEqual(
    await sql("SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'tenant'"),
    [{ ssl: true }],
  );
});

test('a database that refuses is reported under its variable', async () => {
  const env = { ...servers.env, DATABASE_URL: servers.env.DATABASE_URL.replace(/:\w+@/, ':wrong@') };
  const { stderr, exitCode } = await execa(process.execPath, [inPackage('dist/services/api/src/main.js')], {
    env,
    reject: false,
  });
  assert.match(stderr, /^DATABASE_URL: .*password/);
  assert.equal(exitCode, 2);
});
