import { Type } from 'typebox';
import { ProductId, SearchQuery } from '../../../api/src/http/schemas.ts';
import type { App } from '../../../api/src/http/server.ts';
import type { Stack } from '../stack.ts';

const PASSED_ON = ['content-type', 'cache-status', 'server-timing', 'set-cookie'];

/** Passes the console's shop requests on to the gateway, so that the browser talks to one origin. */
export function shopRoutes(app: App, { gateway }: Stack): void {
  const routes = [
    ['GET', '/products/:id', { params: ProductId }],
    ['PATCH', '/products/:id', { params: ProductId }],
    ['POST', '/products/:id/purchases', { params: ProductId }],
    ['GET', '/search', { querystring: Type.Pick(SearchQuery, ['q', 'limit']) }],
  ] as const;

  for (const [method, path, schema] of routes) {
    app.route({
      method,
      url: `/shop${path}`,
      schema,
      async handler({ raw, body, headers }, reply) {
        const answer = await gateway.send(method, raw.url?.replace('/shop', '') as string, body, {
          cookie: headers.cookie ?? '',
        });
        for (const name of PASSED_ON) if (answer.headers[name]) reply.header(name, answer.headers[name]);
        return reply.code(answer.status).header('cache-control', 'no-store').send(answer.text);
      },
    });
  }
}
