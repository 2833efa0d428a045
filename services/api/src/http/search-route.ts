import { parseCookie } from 'cookie';
import type { FastifyReply } from 'fastify';
import type { Metrics } from '../metrics.ts';
import type { Parts } from '../wiring.ts';
import { LSN, PROBLEMS, SearchHeaders, SearchQuery, SearchResults } from './schemas.ts';
import type { App } from './server.ts';

const DEFAULT_LIMIT = 20;

/** Gives a writer the token with which its later searches see the write: a header for programs, a cookie for browsers. */
export function giveReadToken(reply: FastifyReply, lsn: string): void {
  reply.header('shelflife-lsn', lsn).header('set-cookie', `shelflife_lsn=${lsn}; Path=/; HttpOnly; SameSite=Lax`);
}

export function searchRoute(app: App, parts: Parts, metrics: Metrics): void {
  const schema = {
    summary: 'Search products',
    querystring: SearchQuery,
    headers: SearchHeaders,
    response: { 200: SearchResults, ...PROBLEMS },
  };

  app.get('/search', { schema }, async ({ query, headers }, reply) => {
    const began = performance.now();
    const cookie = parseCookie(headers.cookie ?? '').shelflife_lsn;
    const { source, items, next } = await parts.catalog.search({
      words: query.q,
      limit: Number(query.limit ?? DEFAULT_LIMIT),
      cursor: query.cursor,
      lsn: headers['shelflife-lsn'] ?? cookie?.match(LSN)?.[0],
    });
    const ms = performance.now() - began;
    metrics.onRequest('search', ms);
    metrics.onSearch(source);
    reply.header('server-timing', `${source};dur=${ms.toFixed(2)}`).header('cache-control', 'no-store');
    return { items, next };
  });
}
