import { type Static, type TInteger, type TObject, type TOptional, Type } from 'typebox';
import type { Stack } from '../stack.ts';
import type { Job } from './run.ts';

export interface JobKind {
  options: TObject;
  create(stack: Stack, options: never): Job;
}

export function kind<Options extends TObject>(
  options: Options,
  create: (stack: Stack, options: Static<Options>) => Job,
): JobKind {
  return { options: { ...options, additionalProperties: false } as TObject, create };
}

export const whole = (minimum: number, maximum: number): TOptional<TInteger> =>
  Type.Optional(Type.Integer({ minimum, maximum }));
export const flag = Type.Optional(Type.Boolean());
