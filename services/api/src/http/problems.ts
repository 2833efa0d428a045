import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type {
  FastifyError,
  FastifyInstance,
  FastifyReply,
  FastifyRequest,
  FastifySchemaValidationError,
} from 'fastify';
import type { Logger } from 'pino';
import { refusals } from './refusals.ts';

/** An error whose message is meant for the client. */
export class Problem extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, detail: string) {
    super(detail);
    this.statusCode = statusCode;
  }
}

/** Answers every error as an RFC 9457 problem, and logs the server's own with the request's id. */
export function answerWithProblems(app: FastifyInstance, log: Logger, onProblem = (_status: number): void => {}): void {
  const noteRefusal = refusals(log);

  app.setNotFoundHandler(({ url, method }, reply) => {
    const allowed = app.supportedMethods.filter((other) => app.findRoute({ method: other, url }));
    if (allowed.length === 0 || allowed.includes(method)) throw new Problem(404, 'There is nothing at this path.');
    reply.header('allow', allowed.join(', '));
    throw new Problem(405, `This path takes ${allowed.join(', ')}.`);
  });
  app.setErrorHandler((err: FastifyError, request, reply) => {
    const status = err.statusCode ?? 500;
    const { id: requestId, method, url } = request;
    if (status === 500) log.error({ err, requestId, method, url }, 'request failed');
    onProblem(status);
    const detail = status === 500 ? 'The log has the cause, under this request id.' : err.message;
    if (status !== 503) return sendProblem(request, reply, status, detail);
    const holdMs = noteRefusal(err, requestId);
    // A refused client comes straight back, so its answer is paced like any other.
    setTimeout(app.endInBurst, holdMs, { end: () => sendProblem(request, reply, status, detail) });
  });
}

export function sendProblem(request: FastifyRequest, reply: FastifyReply, status: number, detail: string): void {
  if (status === 503) reply.header('retry-after', '1');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  reply
    .code(status)
    .type('application/problem+json')
    .send(problemOf(status, detail, request.id));
}

const UNREADABLE: Record<string, [status: number, detail: string]> = {
  HPE_HEADER_OVERFLOW: [431, 'The headers are too large. Clear the cookies for this address.'],
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'The request took too long to arrive.'],
};

/** For bytes that never became a request. */
export function refuseUnreadable({ code }: { code: string }, socket: Socket): void {
  const [status, detail] = UNREADABLE[code] ?? [400, 'This is not an HTTP request.'];
  const body = problemOf(status, detail, 'none');
  const headers = `content-type: application/problem+json\r\ncontent-length: ${body.length}\r\nconnection: close`;
  if (socket.writable) socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`);
  socket.destroySoon();
}

function problemOf(status: number, detail: string, requestId: string): string {
  return JSON.stringify({ type: 'about:blank', title: STATUS_CODES[status], status, detail, requestId });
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
