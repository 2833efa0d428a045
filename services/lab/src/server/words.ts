// What the lab says when something goes wrong.
import type { FastifySchemaValidationError } from 'fastify';
import type { Logger } from 'pino';
import { Unavailable } from '../../../../cache/unavailable.ts';
import { describeInvalid, Problem } from '../../../api/src/http/problems.ts';
import { ApiRefusal } from '../api-client.ts';
import { Failure } from '../failure.ts';
import { count } from '../report.ts';

/** An error's own message if it was written for people. Any other goes to the log. */
export function inWords(err: unknown, log: Logger): string {
  if ([Failure, Unavailable, ApiRefusal].some((kind) => err instanceof kind)) return (err as Error).message;
  log.error({ err }, 'unexpected error');
  return 'Something went wrong that the lab did not expect. Check that every server is up; the lab’s log has the cause.';
}

interface Limits {
  type?: string;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
}

/** Gives a field's whole range, where the validator would name the one end that was crossed. */
export function describeLimits(errors: FastifySchemaValidationError[], part: string): Error {
  const { instancePath, keyword, parentSchema } = errors[0] as FastifySchemaValidationError & { parentSchema?: Limits };
  const { type, minimum, maximum, maxLength = 0 } = parentSchema ?? {};
  const field = instancePath.slice(1);
  if (type === 'integer' && minimum !== undefined && maximum !== undefined)
    return new Problem(400, `${field} must be a whole number from ${count(minimum)} to ${count(maximum)}.`);
  if (keyword === 'maxLength') return new Problem(400, `${field} can have ${count(maxLength)} characters at most.`);
  return describeInvalid(errors, part);
}
