import type { FastifyPluginAsync } from 'fastify';
import fastifyPlugin from 'fastify-plugin';
import type { Cache } from './types.ts';

export interface ShelflifeOptions {
  cache: Pick<Cache, 'sync'>;
}

const READS = new Set(['GET', 'HEAD', 'OPTIONS']);

/** Holds back the answer to every request that may have written, errors included, until its writes show everywhere. */
export const shelflife: FastifyPluginAsync<ShelflifeOptions> = fastifyPlugin<ShelflifeOptions>(
  async (app, { cache }) => {
    if (typeof cache?.sync !== 'function') throw new TypeError('Register shelflife/fastify with { cache }.');
    const held = new WeakSet<object>();
    app.addHook('onSend', (request, reply, _payload, done) => {
      if (READS.has(request.method)) return done();
      // Fastify sends a second time when an async handler has called send() and has not returned the reply.
      if (held.has(reply)) return;
      held.add(reply);
      cache
        .sync()
        .finally(() => held.delete(reply))
        .then(() => done(), done);
    });
  },
  { name: 'shelflife' },
) as FastifyPluginAsync<ShelflifeOptions>;

export default shelflife;
