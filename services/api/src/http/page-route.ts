import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Copy } from '../cache/copy.ts';
import type { Answer, Source } from '../cache/read-path.ts';
import type { Metrics } from '../metrics.ts';
import { Unavailable } from '../unavailable.ts';
import type { Parts } from '../wiring.ts';
import { burstSender } from './burst.ts';
import { etagOf, statusFor } from './conditional.ts';
import { pageCompressor, wantsGzip } from './gzip.ts';
import { Problem } from './problems.ts';
import { Page, PROBLEMS, ProductId } from './schemas.ts';
import type { App } from './server.ts';

/** RFC 9211. */
const CACHE_STATUS: Record<Source | 'unverified', string> = {
  memory: 'shelflife; hit; detail=memory',
  redis: 'shelflife; hit; detail=redis',
  shared: 'shelflife; fwd=miss; collapsed; detail=shared',
  replica: 'shelflife; fwd=miss; detail=replica',
  primary: 'shelflife; fwd=miss; detail=primary',
  unverified: 'shelflife; hit; detail=unverified',
};

/** A request that accepts an unverified copy gives the lease this long to come back. */
const SHORT_PATIENCE_MS = 200;

export function pageRoute(app: App, parts: Parts, metrics: Metrics): void {
  const compress = pageCompressor();
  const end = burstSender();

  app.route({
    method: ['GET', 'HEAD'],
    url: '/products/:id',
    schema: { summary: 'A product page', params: ProductId, response: { 200: Page, ...PROBLEMS } },
    handler: (request, reply): undefined | Promise<void> => {
      const began = performance.now();
      const id = Number(request.params.id);
      const tolerance = request.headers['cache-control'];
      const answer = tolerance === undefined ? parts.catalog.read(id) : readTolerantly(id, tolerance);
      if (answer instanceof Promise) return answer.then((late) => send(request, reply, id, late, began));
      send(request, reply, id, answer, began);
    },
  });

  /** RFC 5861: with `stale-if-error=N`, a copy that was current at most N seconds ago is better than a 503. */
  async function readTolerantly(
    id: number,
    cacheControl: string,
  ): Promise<Answer | { copy: Copy; source: 'unverified' }> {
    const seconds = Number(/(?:^|[\s,])stale-if-error="?(\d+)/i.exec(cacheControl)?.[1] ?? 0);
    if (seconds > 0 && !parts.freshness.leased) {
      const lapsed = await parts.freshness.ready(SHORT_PATIENCE_MS).catch((error) => error instanceof Unavailable);
      const copy = lapsed && parts.freshness.unsureForMs <= seconds * 1000 && (await parts.catalog.readUnverified(id));
      if (copy && copy.body.length > 0) return { copy, source: 'unverified' };
    }
    return parts.catalog.read(id);
  }

  function send(
    request: FastifyRequest,
    reply: FastifyReply,
    id: number,
    { copy, source }: { copy: Copy; source: Source | 'unverified' },
    began: number,
  ): void {
    const ms = performance.now() - began;
    metrics.onRequest('page', ms);
    // A monitor's probes say nothing about how well the cache serves users.
    if (source !== 'unverified' && request.headers['shelflife-probe'] === undefined) metrics.onRead(source);
    if (copy.body.length === 0) {
      reply.header('cache-status', CACHE_STATUS[source]);
      throw new Problem(404, `There is no product ${id}.`);
    }

    const gzip = wantsGzip(request.headers['accept-encoding']);
    const etag = etagOf(copy, gzip);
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
    ];
    const body = status === 304 ? undefined : gzip ? compress(id, copy) : copy.body;
    if (body) headers.push('content-type', 'application/json; charset=utf-8', 'content-length', String(body.length));
    if (body && gzip) headers.push('content-encoding', 'gzip');
    // The bytes are final, so they go straight to the socket. Node leaves the body out for HEAD.
    end(reply.hijack().raw.writeHead(status, headers), body);
  }
}
