import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Static, Type } from 'typebox';
import type { Change, Preconditions, Refusal } from '../catalog/change.ts';
import type { Write, WriteSpent } from '../catalog/write-path.ts';
import type { Metrics } from '../metrics.ts';
import { etagOfWrite, preconditionsOf } from './conditional.ts';
import { Problem } from './problems.ts';
import {
  DeletedProductId,
  NewProduct,
  PROBLEMS,
  ProductEdit,
  ProductId,
  Purchase,
  PurchaseHeaders,
  Review,
  Written,
} from './schemas.ts';
import { giveReadToken } from './search-route.ts';
import type { App } from './server.ts';
import type { Trace } from './trace.ts';

const REFUSALS: Record<Refusal, [status: number, detail: string]> = {
  'not-found': [404, 'There is no such product.'],
  'sold-out': [409, 'Sold out: fewer units are left than the quantity asked for.'],
  'precondition-failed': [412, 'The product is not in the state that the request expects. Read it again for its ETag.'],
  'key-reused': [422, 'This Idempotency-Key was already used for a different purchase.'],
};

export function writeRoutes(
  app: App,
  parts: { catalog: { write: Write } },
  metrics: Pick<Metrics, 'onRequest' | 'onWrite'>,
  trace: Trace,
): void {
  const params = ProductId;
  const created = { 201: Written, ...PROBLEMS };

  app.post(
    '/products',
    { schema: { summary: 'Create a product', body: NewProduct, response: created } },
    async (request, reply) => {
      const written = await write(reply, 201, { kind: 'create', fields: request.body });
      reply.header('location', `/products/${written.id}`);
      return written;
    },
  );

  app.patch(
    '/products/:id',
    { schema: { summary: 'Edit a product', params, body: ProductEdit, response: { 200: Written, ...PROBLEMS } } },
    (request, reply) => write(reply, 200, { kind: 'edit', ...target(request), fields: request.body }),
  );

  app.delete(
    '/products/:id',
    { schema: { summary: 'Delete a product', params: DeletedProductId, response: { 204: Type.Null(), ...PROBLEMS } } },
    async (request, reply) => {
      await write(reply, 204, { kind: 'delete', ...target(request) });
      return null;
    },
  );

  app.post(
    '/products/:id/purchases',
    {
      schema: {
        summary: 'Buy units of a product',
        params,
        headers: PurchaseHeaders,
        body: Purchase,
        response: created,
      },
    },
    (request, reply) => {
      // The header's specification quotes the key and most clients do not; both are the same key.
      const idempotencyKey = request.headers['idempotency-key']?.replace(/^"(.+)"$/, '$1');
      return write(reply, 201, { kind: 'purchase', ...target(request), fields: request.body, idempotencyKey });
    },
  );

  app.post(
    '/products/:id/reviews',
    { schema: { summary: 'Review a product', params, body: Review, response: created } },
    (request, reply) => write(reply, 201, { kind: 'review', ...target(request), fields: request.body }),
  );

  async function write(reply: FastifyReply, status: number, change: Change): Promise<Static<typeof Written>> {
    const began = performance.now();
    const spent: WriteSpent = {};
    const { result, epoch, lsn } = await trace(reply.request, spent, parts.catalog.write(change, spent));
    const ms = performance.now() - began;
    metrics.onRequest('write', ms);
    metrics.onWrite(result.outcome);
    if (result.outcome !== 'done' && result.outcome !== 'replayed') throw new Problem(...REFUSALS[result.outcome]);

    const { id, version } = result;
    giveReadToken(reply, lsn);
    reply.code(status).header('server-timing', `write;dur=${ms.toFixed(2)}`);
    if (result.outcome === 'replayed') reply.header('idempotent-replayed', 'true');
    if (change.kind === 'edit' || change.kind === 'create') reply.header('etag', etagOfWrite(epoch, version));
    await new Promise((end) => app.endInBurst({ end }));
    return { id, version };
  }
}

function target({
  params,
  headers,
}: FastifyRequest<{ Params: Static<typeof ProductId> }>): Preconditions & { id: number } {
  return { id: Number(params.id), ...preconditionsOf(headers) };
}
