import { parseCookie } from 'cookie';
import type { FastifyReply } from 'fastify';
import type { Metrics } from '../metrics.ts';
import type { Parts } from '../wiring.ts';
import { LSN, PROBLEMS, SearchHeaders, SearchQuery, SearchResults } from './schemas.ts';
import type { App } from './server.ts';
import type { Trace } from './trace.ts';

const DEFAULT_LIMIT = 20;
/** For a write whose position is not known. No replica reaches it, so the writer's searches go to the primary. */
const LAST_LSN = 'FFFFFFFF/FFFFFFFF';

/** Gives a writer the token with which its later searches see the write: a header for programs, a cookie for browsers. */
export function giveReadToken(reply: FastifyReply, lsn = LAST_LSN): void {
  reply.header('shelflife-lsn', lsn).header('set-cookie', `shelflife_lsn=${lsn}; Path=/; HttpOnly; SameSite=Lax`);
}

export function searchRoute(app: App, parts: Parts, metrics: Metrics, trace: Trace): void {
  const schema = {
    summary: 'Search products',
    querystring: SearchQuery,
    headers: SearchHeaders,
    response: { 200: SearchResults, ...PROBLEMS },
  };

  app.get('/search', { schema }, async (request, reply) => {
    const { query, headers } = request;
    const began = performance.now();
    const cookie = parseCookie(headers.cookie ?? '').shelflife_lsn;
    const asked = {
      words: query.q,
      limit: Number(query.limit ?? DEFAULT_LIMIT),
      cursor: query.cursor,
      lsn: headers['shelflife-lsn'] ?? cookie?.match(LSN)?.[0],
    };
    const spent = {};
    const { source, items, next } = await trace(request, spent, parts.catalog.search(asked, spent));
    const ms = performance.now() - began;
    metrics.onRequest('search', ms);
    metrics.onSearch(source);
    reply.header('server-timing', `${source};dur=${ms.toFixed(2)}`).header('cache-control', 'no-store');
    return { items, next };
  });
}
