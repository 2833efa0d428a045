// One contender, named by the first argument, behind the service's own Fastify, page loader, write routes, SQL and lock.
// Only the cache differs. It takes the service's settings.
import type { FastifyReply } from 'fastify';
import { pino } from 'pino';
import { Bus } from '../../../cache/redis/bus.ts';
import { Lock } from '../../../cache/redis/lock.ts';
import { openNodes, type RedisNode } from '../../../cache/redis/node.ts';
import { committer } from '../../api/src/catalog/commit.ts';
import { pageText, swapLines } from '../../api/src/catalog/page.ts';
import { changeIn } from '../../api/src/catalog/publish.ts';
import { WRITE_LOCK } from '../../api/src/catalog/turns.ts';
import { writePath } from '../../api/src/catalog/write-path.ts';
import { readConfig } from '../../api/src/config.ts';
import { openDatabases } from '../../api/src/connections.ts';
import { createServer } from '../../api/src/http/server.ts';
import { writeRoutes } from '../../api/src/http/write-routes.ts';
import { LIBRARIES } from './libraries.ts';
import type { Library, Page, Peer, Writable } from './peer.ts';

const name = process.argv[2] as string;
const config = readConfig(process.env);
const log = pino();
const { primary, writer } = openDatabases(config, log);
const loadText = (id: number): Promise<string> => pageText(primary, id);
const writesThrough = name.endsWith('-through-tuned');

async function createPeer(): Promise<Peer & Partial<Writable>> {
  const nothing = (): void => {};
  if (name === 'limit-nginx') return { read: loadText, invalidate: nothing };
  if (name === 'limit-fastify') {
    const constant = Buffer.from(await loadText(1));
    return { read: () => constant, invalidate: nothing };
  }
  const library = LIBRARIES[name.replace(/(-through)?-tuned$/, '')] as Library;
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
  commit: committer(writer, { withLines: writesThrough }),
  async publish(committed) {
    const change = changeIn(committed);
    if (!change) return 'peer';
    const { id, to } = change;
    const held = committed.lines && (await peer.get?.(id));
    // Like Shelflife, it does not wait for Redis to take the new page.
    if (held) void peer.set?.(id, swapLines(String(held), id, to, committed.lines ?? {}));
    else if (!committed.lines) await peer.invalidate(id);
    return 'peer';
  },
});

const app = createServer(log);
const end = app.endInBurst;

/** Finished text leaves as the service's own pages do: straight to the socket, in bursts. */
function send(reply: FastifyReply, page: Page): void {
  if (typeof page !== 'string' && !Buffer.isBuffer(page)) return void reply.send(page);
  const headers = ['content-type', 'application/json; charset=utf-8', 'content-length', `${Buffer.byteLength(page)}`];
  end(reply.hijack().raw.writeHead(200, headers), page);
}

app.get<{ Params: { id: string } }>('/products/:id', (request, reply): undefined | Promise<void> => {
  const page = peer.read(Number(request.params.id));
  if (page instanceof Promise) return page.then((late) => send(reply, late));
  send(reply, page);
});
writeRoutes(app, { catalog: { write } }, { onRequest() {}, onWrite() {} }, (_request, _spent, work) => work);
for (const path of ['/healthz', '/readyz']) app.get(path, () => 'ready');
await app.listen({ host: config.HOST, port: config.PORT });
