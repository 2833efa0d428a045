import { randomUUID } from 'node:crypto';
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import Fastify, {
  type FastifyBaseLogger,
  type FastifyInstance,
  type RawReplyDefaultExpression,
  type RawRequestDefaultExpression,
  type RawServerDefault,
} from 'fastify';
import type { Logger } from 'pino';
import { burstSender } from './burst.ts';
import { lingerOnClose } from './linger.ts';
import { answerWithProblems, describeInvalid, Problem, refuseUnreadable, sendProblem } from './problems.ts';

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;

const BODY_LIMIT_BYTES = 256 * 1024;

/** Fastify with strict JSON input, request ids and problem answers, and no routes yet. */
export function createServer(log: Logger, onProblem?: (status: number) => void): App {
  const idPrefix = randomUUID().slice(0, 8);
  let requests = 0;
  // Fastify's own logger stays off: it would build a child logger for every request, and hits log nothing.
  const app = Fastify({
    bodyLimit: BODY_LIMIT_BYTES,
    // A browser sends every cookie that other programs have set for 127.0.0.1. The gateway passes up to 64 kB.
    http: { maxHeaderSize: 72 * 1024 },
    clientErrorHandler: refuseUnreadable,
    requestTimeout: 30_000,
    return503OnClosing: false,
    requestIdHeader: 'x-request-id',
    genReqId: () => `${idPrefix}-${requests++}`,
    // Nothing is coerced or dropped: a price of null or "12" and a misspelt field are errors, not guesses.
    ajv: { customOptions: { coerceTypes: false, removeAdditional: false, verbose: true } },
    schemaErrorFormatter: describeInvalid,
    frameworkErrors: (error, request, reply) => sendProblem(request, reply, 400, error.message),
  });

  const parseJson = app.getDefaultJsonParser('error', 'error');
  app.removeAllContentTypeParsers();
  // Many clients name a content type even when they send no body, as with DELETE.
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (request, body: string, done) =>
    body === '' ? done(null) : parseJson(request, body, done),
  );
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) =>
    done(body.length === 0 ? null : new Problem(415, 'Send JSON, with the header Content-Type: application/json.')),
  );

  // Closing ends only the connections that are idle at that moment. The rest become idle when their requests finish.
  app.addHook('preClose', async () => {
    const sweep = setInterval(() => app.server.closeIdleConnections(), 50).unref();
    app.server.once('close', () => clearInterval(sweep));
  });

  app.decorate('endInBurst', burstSender(app.server));
  lingerOnClose(app.server);
  answerWithProblems(app, log, onProblem);
  if (log.isLevelEnabled('debug')) {
    app.addHook('onResponse', async ({ id, method, url }, { statusCode, elapsedTime }) =>
      log.debug({ requestId: id, method, url, statusCode, ms: elapsedTime }, 'request'),
    );
  }
  return app.withTypeProvider<TypeBoxTypeProvider>();
}
