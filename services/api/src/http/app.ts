import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { Logger } from 'pino';
import type { Database } from '../db/database.ts';
import type { Metrics } from '../metrics.ts';
import type { Parts } from '../wiring.ts';
import { type Access, restrictWrites } from './access.ts';
import { pageRoute } from './page-route.ts';
import { searchRoute } from './search-route.ts';
import { type App, createServer } from './server.ts';
import { switchRoutes } from './switch-routes.ts';
import { tracer } from './trace.ts';
import { writeRoutes } from './write-routes.ts';

export interface AppParts {
  config: Access & { SLOW_REQUEST_MS: number };
  parts: Parts;
  primary: Database;
  metrics: Metrics;
  log: Logger;
  redisNodes: number;
}

export async function createApp({ config, parts, primary, metrics, log, redisNodes }: AppParts): Promise<App> {
  const app = createServer(log, metrics.onProblem);
  app.addHook('onSend', ({ id }, reply, _payload, done) => {
    reply.header('x-request-id', id);
    done();
  });
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Shelflife', version: '1', description: 'Product pages that are cached and never stale.' },
      components: { securitySchemes: { adminToken: { type: 'http', scheme: 'bearer' } } },
      security: [{}, { adminToken: [] }],
    },
  });
  await app.register(swaggerUi, { routePrefix: '/docs' });

  const trace = tracer(log, config.SLOW_REQUEST_MS);
  pageRoute(app, parts, metrics, trace);
  searchRoute(app, parts, metrics, trace);
  await app.register(async (changes: App) => {
    changes.addHook('onRequest', restrictWrites(config));
    writeRoutes(changes, parts, metrics, trace);
    switchRoutes(changes, parts.switchboard, redisNodes);
  });

  app.get('/', { schema: { hide: true } }, (_request, reply) => reply.redirect('/docs'));
  app.get('/healthz', { schema: { summary: 'The process is alive' } }, async () => ({ status: 'alive' }));
  app.get('/readyz', { schema: { summary: 'This instance can answer reads' } }, async () => {
    // With no lease, reads go to the primary.
    if (!parts.cache.status().leased) await primary.query({ text: 'SELECT' });
    return { status: 'ready' };
  });
  app.get('/metrics', { schema: { summary: 'Prometheus metrics' } }, (_request, reply) => {
    reply.type(metrics.registry.contentType);
    return metrics.registry.metrics();
  });
  return app;
}
