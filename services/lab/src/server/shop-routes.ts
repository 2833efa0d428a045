import { LRUCache } from 'lru-cache';
import { Type } from 'typebox';
import { Problem } from '../../../api/src/http/problems.ts';
import { ProductId, SearchQuery } from '../../../api/src/http/schemas.ts';
import type { App } from '../../../api/src/http/server.ts';
import type { Stack } from '../stack.ts';

const PASSED_IN = ['cookie', 'idempotency-key'];
const PASSED_OUT = ['content-type', 'cache-status', 'server-timing', 'set-cookie', 'idempotent-replayed'];

const SHOWPIECE = {
  name: 'Shop-window lantern',
  description: 'Read this page again, buy one or change the price. No load edits it. It lasts until the lab restarts.',
  priceCents: 2499,
  stock: 1000,
};

export interface ShopFront {
  /** The product that the Shop opens on. */
  showpiece: number;
  /** Loads edit products 1 to this number, and no others. */
  generated: number;
}

/** Passes the console's shop requests on to the gateway, so that the browser talks to one origin. */
export function shopRoutes(app: App, stack: Stack): void {
  const routes = [
    ['POST', '/products', {}],
    ['GET', '/products/:id', { params: ProductId }],
    ['PATCH', '/products/:id', { params: ProductId }],
    ['POST', '/products/:id/purchases', { params: ProductId }],
    ['GET', '/search', { querystring: Type.Pick(SearchQuery, ['q', 'limit']) }],
  ] as const;
  const noAnswer = (): Promise<never> => Promise.reject(new Problem(503, 'The shop does not answer.'));

  for (const [method, path, schema] of routes) {
    app.route({
      method,
      url: `/shop${path}`,
      schema,
      async handler({ raw, body, headers }, reply) {
        const passed = PASSED_IN.filter((name) => headers[name]).map((name) => [name, headers[name]]);
        const answer = await stack.gateway
          .send(method, raw.url?.replace('/shop', '') as string, body, Object.fromEntries(passed))
          .catch(noAnswer);
        for (const name of PASSED_OUT) if (answer.headers[name]) reply.header(name, answer.headers[name]);
        return reply.code(answer.status).header('cache-control', 'no-store').send(answer.text);
      },
    });
  }

  // A room that opens the Shop at once gets one showpiece, and a new one if that has been deleted.
  const front = new LRUCache<string, ShopFront>({
    max: 1,
    noDeleteOnFetchRejection: true,
    async fetchMethod(_key, before) {
      const kept = await stack.primary.query({
        text: 'SELECT FROM products WHERE id = $1',
        values: [before?.showpiece],
      });
      if (before && kept.length > 0) return before;
      const generated = await stack.catalogSize().catch(() => 0);
      return { showpiece: await stack.createProduct('shop', SHOWPIECE), generated };
    },
  });
  app.get('/shop', () => front.fetch('front', { forceRefresh: true }).catch(noAnswer));
}
