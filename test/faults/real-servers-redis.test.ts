import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { test } from 'node:test';
import { createSecureContext, createServer } from 'node:tls';
import { freePort } from '../../services/lab/src/launcher/ports.ts';
import { addRedis } from '../../services/lab/src/launcher/redis.ts';
import { until } from '../../services/lab/src/until.ts';
import { buy, certificate, documentedAcl, hitsReturn, loggingApi, statuses } from '../support/real-servers.ts';
import { create, metric, startServers, times } from '../support/servers.ts';

const servers = await startServers();
const { site, env } = servers;
const { cert, key, redisTls } = await certificate(site, 'DNS:localhost');
const loggedOnce = (api, cause) => api.loggedOnce(/Redis is away/, cause, /Redis is back/);
const isUsed = (api) => api.service.parts.cache.status().redis[0];
const asShop = ({ address }) => `redis://shop:p%40ss@${address}`;
const barriers = (api, outcome) => metric(api, `barrier_seconds_count{outcome="${outcome}"`);
/** What the ACL has refused, other than ioredis naming itself, which it can do without. */
const refusedBy = async (cli) => (await cli('ACL', 'LOG')).match(/(?<=^object\n)(?!client\|).*/gm) ?? [];
let started = 0;

async function startRedis(config = []) {
  const redis = await addRedis(site, servers.tools['redis-server'], `own-${started++}`, config);
  servers.later(() => redis.child.stop());
  await redis.child.start();
  return redis;
}

/** A write on `a` shows on `b`, and `b` says so over the bus instead of being waited out. */
async function busWorks(a, b, id) {
  const before = await barriers(a, 'confirmed');
  for (let priceCents = 1; (await barriers(a, 'confirmed')) === before; priceCents++) {
    assert.ok(priceCents < 10, 'no write was confirmed');
    await a.edit(id, { priceCents });
    assert.equal((await b.page(id)).priceCents, priceCents);
  }
}

test('after a failover behind one address, hits and the bus return', async () => {
  const config = [`masterauth ${site.passwords.redis}`, 'repl-diskless-sync-delay 0'];
  const old = await startRedis(config);
  const next = await startRedis([...config, `replicaof ${old.address.replace(':', ' ')}`]);
  const address = await servers.proxy(old.url);
  const [a, b] = await times(2, () => loggingApi(servers, { REDIS_URL: address.url }));
  await hitsReturn(a, 1);
  await until('replication', async () => (await next.cli('INFO', 'replication')).includes('master_link_status:up'));

  await next.cli('REPLICAOF', 'NO', 'ONE');
  address.moveTo(next.url);
  await old.cli('REPLICAOF', ...next.address.split(':'));
  await Promise.all([hitsReturn(a, 2), hitsReturn(b, 3)]);
  await busWorks(a, b, 1);
  await loggedOnce(a, /READONLY/);
});

test('a Redis that answers 200 ms late fails no purchase, and is then left alone as a dead one is', async () => {
  const redis = await servers.proxy(env.REDIS_URL);
  const [a, b] = await times(2, () => loggingApi(servers, { REDIS_URL: redis.url }));
  const id = await create(a, { stock: 60 });
  const buyThirty = async () => statuses(await times(30, (n) => buy(n % 2 ? a : b, id)));
  redis.delayReplies(200);
  assert.deepEqual(await buyThirty(), [201]);
  await until('both to notice', () => !isUsed(a) && !isUsed(b), 2000);
  assert.deepEqual(await buyThirty(), [201]);
  assert.equal((await b.page(id)).stock.available, 0);
  redis.restore();
  await hitsReturn(a, id);
  await loggedOnce(a, /over 50 ms/);
});

test('a dead Redis is logged once', async () => {
  const redis = await startRedis();
  const api = await loggingApi(servers, { REDIS_URL: redis.url });
  await redis.child.stop('SIGKILL');
  await until('the outage', () => !isUsed(api));
  assert.equal((await api.edit(4, { priceCents: 4 })).id, 4);
  await redis.child.start();
  await loggedOnce(api, /closed|ECONN|EPIPE/);
});

for (const [id, lacking, cause] of [
  [5, 'resetkeys', /NOPERM/],
  [6, '-@scripting', /NOPERM.*eval/],
  [7, 'resetchannels', /NOPERM.*channel/],
  [8, 'resetpass', /WRONGPASS/],
]) {
  test(`an ACL with ${lacking} fails no request, and is logged once`, async () => {
    const redis = await startRedis([`${documentedAcl()} ${lacking}`]);
    const api = await loggingApi(servers, { REDIS_URL: asShop(redis) });
    await api.edit(id, { priceCents: 5 });
    assert.equal((await api.page(id)).priceCents, 5);
    await until('the warning', () => api.lines.join().includes('Redis is away'), 3000);
    await redis.cli('ACL', 'SETUSER', ...documentedAcl().split(' ').slice(1));
    await hitsReturn(api, id + 10);
    await api.edit(id, { priceCents: 6 });
    await loggedOnce(api, cause);
  });
}

test('a TLS cluster whose certificate has only a name works with the documented ACL', async () => {
  const nodes = [];
  for (let n = 0; n < 3; n++) {
    const [port, busPort] = [await freePort(), await freePort()];
    const cluster = ['cluster-enabled yes', 'tls-cluster yes', `cluster-port ${busPort}`];
    const named = ['cluster-announce-hostname localhost', 'cluster-preferred-endpoint-type hostname'];
    nodes.push({ ...(await startRedis([...redisTls(port), ...cluster, ...named, documentedAcl()])), port, busPort });
    await nodes[n].cli('CLUSTER', 'ADDSLOTSRANGE', `${n * 5462}`, `${Math.min(n * 5462 + 5461, 16_383)}`);
    await nodes[n].cli('CLUSTER', 'MEET', '127.0.0.1', `${nodes[0].port}`, `${nodes[0].busPort}`);
  }
  for (const { cli } of nodes) await until('the cluster', async () => /state:ok/.test(await cli('CLUSTER', 'INFO')));
  const settings = {
    REDIS_URL: `rediss://shop:p%40ss@localhost:${nodes[0].port}`,
    REDIS_CLUSTER: 'on',
    NODE_EXTRA_CA_CERTS: cert,
  };
  const [a, b] = await times(2, () => servers.apiProcess(settings));
  await times(30, (n) => hitsReturn(a, 20 + n));
  await busWorks(a, b, 9);
  const id = await create(a, { stock: 20 });
  assert.deepEqual(statuses(await times(20, (n) => buy(n % 2 ? a : b, id))), [201]);

  for (const { cli } of nodes) {
    assert.notEqual(await cli('DBSIZE'), '0');
    assert.deepEqual(await refusedBy(cli), []);
  }
  for (const command of ['FLUSHALL', 'FLUSHDB', 'KEYS *', 'GET other', 'PUBLISH other x', 'SCRIPT FLUSH'])
    assert.match(await nodes[0].cli('ACL', 'DRYRUN', 'shop', ...command.split(' ')), /no permissions/);
});

test('a single node that needs SNI works with the documented ACL', async () => {
  const redis = await startRedis([documentedAcl()]);
  const context = createSecureContext({ cert: readFileSync(cert), key: readFileSync(key) });
  // With no certificate of its own, it fails every handshake that names no server.
  const front = createServer({ SNICallback: (_name, done) => done(null, context) }, (socket) =>
    pipeline(socket, connect(Number(new URL(redis.url).port), '127.0.0.1'), socket, () => {}),
  );
  await once(front.listen(0, '127.0.0.1'), 'listening');
  servers.later(() => front.close());
  const REDIS_URL = `rediss://shop:p%40ss@localhost:${front.address().port}`;
  const api = await servers.apiProcess({ REDIS_URL, NODE_EXTRA_CA_CERTS: cert });
  await api.edit(10, { priceCents: 1 });
  await hitsReturn(api, 10);
  assert.deepEqual(await refusedBy(redis.cli), []);
});
