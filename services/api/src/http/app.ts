import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { Logger } from 'pino';
import type { Metrics } from '../metrics.ts';
import type { Parts } from '../wiring.ts';
import { type Access, guardChanges } from './access.ts';
import { pageRoute } from './page-route.ts';
import { searchRoute } from './search-route.ts';
import { type App, createServer } from './server.ts';
import { switchRoutes } from './switch-routes.ts';
import { writeRoutes } from './write-routes.ts';

export interface AppParts {
  config: Access;
  parts: Parts;
  metrics: Metrics;
  log: Logger;
  redisNodes: number;
}

export async function createApp({ config, parts, metrics, log, redisNodes }: AppParts): Promise<App> {
  const app = createServer(log, metrics.onProblem);
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Shelflife', version: '1', description: 'Product pages that are cached and never stale.' },
      components: { securitySchemes: { adminToken: { type: 'http', scheme: 'bearer' } } },
      security: [{}, { adminToken: [] }],
    },
  });
  await app.register(swaggerUi, { routePrefix: '/docs' });

  pageRoute(app, parts, metrics);
  searchRoute(app, parts, metrics);
  await app.register(async (changes: App) => {
    changes.addHook('onRequest', guardChanges(config));
    writeRoutes(changes, parts, metrics);
    switchRoutes(changes, parts.switchboard, redisNodes);
  });

  app.get('/', { schema: { hide: true } }, (_request, reply) => reply.redirect('/docs'));
  app.get('/healthz', { schema: { summary: 'The process is alive' } }, async () => ({ status: 'alive' }));
  app.get('/readyz', { schema: { summary: 'This instance can tell which pages are current' } }, async () => {
    await parts.freshness.ready(0);
    return { status: 'ready' };
  });
  app.get('/metrics', { schema: { summary: 'Prometheus metrics' } }, (_request, reply) => {
    reply.type(metrics.registry.contentType);
    return metrics.registry.metrics();
  });
  return app;
}
