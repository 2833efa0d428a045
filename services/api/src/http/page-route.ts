import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Answer, type Source, type Spent, Unavailable } from 'shelflife/cache';
import type { Page } from '../catalog/page.ts';
import type { Metrics } from '../metrics.ts';
import type { Parts } from '../wiring.ts';
import { etagOf, statusFor } from './conditional.ts';
import { pageCompressor, wantsGzip } from './gzip.ts';
import { Problem } from './problems.ts';
import { Page as PageSchema, PROBLEMS, ProductId } from './schemas.ts';
import type { App } from './server.ts';
import type { Trace } from './trace.ts';

type Served = Omit<Answer<Page>, 'source'> & { source: Source | 'unverified' };

/** RFC 9211. */
const CACHE_STATUS: Record<Served['source'], string> = {
  memory: 'shelflife; hit; detail=memory',
  redis: 'shelflife; hit; detail=redis',
  shared: 'shelflife; fwd=miss; collapsed; detail=shared',
  replica: 'shelflife; fwd=miss; detail=replica',
  primary: 'shelflife; fwd=miss; detail=primary',
  unverified: 'shelflife; hit; detail=unverified',
};

export function pageRoute(app: App, parts: Parts, metrics: Metrics, trace: Trace): void {
  const compress = pageCompressor();
  const end = app.endInBurst;

  app.route({
    method: ['GET', 'HEAD'],
    url: '/products/:id',
    schema: { summary: 'A product page', params: ProductId, response: { 200: PageSchema, ...PROBLEMS } },
    handler: (request, reply): undefined | Promise<void> => {
      const began = performance.now();
      const id = Number(request.params.id);
      const hit = parts.catalog.pages.peek(id);
      if (hit) return void send(request, reply, id, hit, began);
      const spent: Spent = {};
      return trace(request, spent, read(id, spent, request.headers['cache-control'])).then((served) =>
        send(request, reply, id, served, began),
      );
    },
  });

  /** RFC 5861: with `stale-if-error=N`, a copy that was current at most N seconds ago is better than a 503. */
  async function read(id: number, spent: Spent, cacheControl = ''): Promise<Served> {
    const { pages } = parts.catalog;
    try {
      return await pages.read(id, spent);
    } catch (error) {
      const seconds = Number(/(?:^|[\s,])stale-if-error="?(\d+)/i.exec(cacheControl)?.[1] ?? 0);
      const tolerated =
        error instanceof Unavailable && seconds > 0 && parts.cache.status().unsureForMs <= seconds * 1000;
      const held = tolerated ? await pages.unverified(id) : undefined;
      if (!held || held.outdated) throw error;
      return { ...held, source: 'unverified' };
    }
  }

  function send(request: FastifyRequest, reply: FastifyReply, id: number, served: Served, began: number): void {
    const { value: page, source, epoch } = served;
    const ms = performance.now() - began;
    metrics.onRequest('page', ms);
    // A monitor's probes say nothing about how well the cache serves users.
    if (source !== 'unverified' && request.headers['shelflife-probe'] === undefined) metrics.onRead(source);
    if (page.body.length === 0) {
      reply.header('cache-status', CACHE_STATUS[source]);
      throw new Problem(404, `There is no product ${id}.`);
    }

    const gzip = wantsGzip(request.headers['accept-encoding']);
    const etag = etagOf(epoch, page, gzip);
    const status = statusFor(request.headers, etag);
    if (status === 412) throw new Problem(412, 'The page does not have the entity tag in If-Match.');
    const queries = source === 'primary' || source === 'replica' ? parts.catalog.queriesPerLoad : 0;

    // biome-ignore format: one header to a line
    const headers = [
      'etag', etag,
      'vary', 'accept-encoding',
      'cache-control', source === 'unverified' ? 'no-store' : 'no-cache',
      'cache-status', CACHE_STATUS[source],
      'server-timing', `${source};dur=${Math.round(ms * 100) / 100}, queries;desc=${queries}`,
      'x-request-id', request.id,
    ];
    const body = status === 304 ? undefined : gzip ? compress(id, page) : page.body;
    if (body) headers.push('content-type', 'application/json; charset=utf-8', 'content-length', String(body.length));
    if (body && gzip) headers.push('content-encoding', 'gzip');
    // The bytes are final, so they go straight to the socket. Node leaves the body out for HEAD.
    end(reply.hijack().raw.writeHead(status, headers), body);
  }
}
