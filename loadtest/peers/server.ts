// One contender, named by the first argument, behind the service's own Fastify, page loader, write routes, SQL and lock.
// Only the cache differs. It takes the service's settings.
import type { FastifyReply } from 'fastify';
import { pino } from 'pino';
import { Bus } from '../../cache/redis/bus.ts';
import { Lock } from '../../cache/redis/lock.ts';
import { openNodes, type RedisNode } from '../../cache/redis/node.ts';
import { committer } from '../../services/api/src/catalog/commit.ts';
import { loadInOneQuery } from '../../services/api/src/catalog/page.ts';
import { changeIn } from '../../services/api/src/catalog/publish.ts';
import { writePath } from '../../services/api/src/catalog/write-path.ts';
import { readConfig } from '../../services/api/src/config.ts';
import { openDatabases } from '../../services/api/src/connections.ts';
import { burstSender } from '../../services/api/src/http/burst.ts';
import { createServer } from '../../services/api/src/http/server.ts';
import { writeRoutes } from '../../services/api/src/http/write-routes.ts';
import { WRITE_LOCK } from '../../services/api/src/wiring.ts';
import { asyncCacheDedupe } from './async-cache-dedupe.ts';
import { bentocache } from './bentocache.ts';
import { cacheManager } from './cache-manager.ts';
import { ioredis } from './ioredis.ts';
import type { Library, Page, Peer } from './peer.ts';

const LIBRARIES: Record<string, Library> = {
  ioredis,
  bentocache,
  'cache-manager': cacheManager,
  'async-cache-dedupe': asyncCacheDedupe,
};

const name = process.argv[2] as string;
const config = readConfig(process.env);
const log = pino();
const { primary, writer } = openDatabases(config, log);
const loadText = async (id: number): Promise<string> => (await loadInOneQuery(primary, id, () => {})).body.toString();

async function createPeer(): Promise<Peer> {
  const nothing = (): void => {};
  if (name === 'limit-nginx') return { read: loadText, invalidate: nothing };
  if (name === 'limit-fastify') {
    const constant = Buffer.from(await loadText(1));
    return { read: () => constant, invalidate: nothing };
  }
  const library = LIBRARIES[name.replace(/-tuned$/, '')] as Library;
  const setup = {
    redisUrl: config.REDIS_URL[0],
    prefix: name,
    ttlSeconds: config.TTL_SECONDS,
    capacity: config.CATALOG_SIZE,
  };
  if (name.endsWith('-tuned')) return library.tuned({ ...setup, load: loadText });
  return library.documented({ ...setup, load: async (id) => JSON.parse(await loadText(id)) });
}

const peer = await createPeer();
const [redis] = (await openNodes(config.REDIS_URL, false, log)) as [RedisNode];
const bus = new Bus(redis);
const lock = new Lock(redis, bus, `shelflife:${name}`, {});
await bus.listening();

const write = writePath({
  hold: (id, work) => lock.around(id, work, WRITE_LOCK),
  commit: committer(writer, { withLines: false }),
  async publish(committed) {
    const change = changeIn(committed);
    if (change) await peer.invalidate(change.id);
    return 'peer';
  },
});

const end = burstSender();

/** Finished text leaves as the service's own pages do: straight to the socket, in bursts. */
function send(reply: FastifyReply, page: Page): void {
  if (typeof page !== 'string' && !Buffer.isBuffer(page)) return void reply.send(page);
  const headers = ['content-type', 'application/json; charset=utf-8', 'content-length', `${Buffer.byteLength(page)}`];
  end(reply.hijack().raw.writeHead(200, headers), page);
}

const app = createServer(log);
app.get<{ Params: { id: string } }>('/products/:id', (request, reply): undefined | Promise<void> => {
  const page = peer.read(Number(request.params.id));
  if (page instanceof Promise) return page.then((late) => send(reply, late));
  send(reply, page);
});
writeRoutes(app, { catalog: { write } }, { onRequest() {}, onWrite() {} }, (_request, _spent, work) => work);
for (const path of ['/healthz', '/readyz']) app.get(path, () => 'ready');
await app.listen({ host: config.HOST, port: config.PORT });
