import { STATUS_CODES } from 'node:http';
import type {
  FastifyError,
  FastifyInstance,
  FastifyReply,
  FastifyRequest,
  FastifySchemaValidationError,
} from 'fastify';
import type { Logger } from 'pino';

/** An error whose message is meant for the client. */
export class Problem extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, detail: string) {
    super(detail);
    this.statusCode = statusCode;
  }
}

/** Under overload every request fails alike, and one line a second says so as well as thousands. */
const QUIET_MS = 1000;

/** Answers every error as an RFC 9457 problem, and logs the server's own with the request's id. */
export function answerWithProblems(app: FastifyInstance, log: Logger, onProblem = (_status: number): void => {}): void {
  let quietUntil = 0;

  app.setNotFoundHandler(({ url, method }, reply) => {
    const allowed = app.supportedMethods.filter((other) => app.findRoute({ method: other, url }));
    if (allowed.length === 0 || allowed.includes(method)) throw new Problem(404, 'There is nothing at this path.');
    reply.header('allow', allowed.join(', '));
    throw new Problem(405, `This path takes ${allowed.join(', ')}.`);
  });
  app.setErrorHandler((err: FastifyError, request, reply) => {
    const status = err.statusCode ?? 500;
    const context = { err, requestId: request.id, method: request.method, url: request.url };
    if (status === 500) log.error(context, 'request failed');
    if (status === 503 && performance.now() > quietUntil) {
      quietUntil = performance.now() + QUIET_MS;
      log.warn(context, 'request refused');
    }
    onProblem(status);
    sendProblem(request, reply, status, status === 500 ? 'The log has the cause, under this request id.' : err.message);
  });
}

export function sendProblem(request: FastifyRequest, reply: FastifyReply, status: number, detail: string): void {
  if (status === 503) reply.header('retry-after', '1');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  const problem = { type: 'about:blank', title: STATUS_CODES[status], status, detail, requestId: request.id };
  reply.code(status).type('application/problem+json').send(JSON.stringify(problem));
}

/** Says which field is wrong and what would be right, in place of the validator's own terms. */
export function describeInvalid([first]: FastifySchemaValidationError[], part: string): Error {
  const {
    instancePath = '',
    keyword,
    params = {},
    message,
    parentSchema,
  } = first as FastifySchemaValidationError & { parentSchema?: { description?: string; properties?: object } };
  const field = instancePath.slice(1) || `The ${part}`;
  const known = Object.keys(parentSchema?.properties ?? {}).join(', ');
  const reasons: Record<string, string> = {
    additionalProperties: `has an unknown field, ${JSON.stringify(params.additionalProperty)}. The fields are ${known}.`,
    minProperties: `needs at least one of ${known}.`,
    enum: `must be one of ${[params.allowedValues].flat().join(', ')}.`,
    pattern: `must be ${parentSchema?.description}`,
  };
  return new Problem(400, `${field} ${reasons[keyword] ?? `${message}.`}`);
}
