import { type Static, type TInteger, type TObject, type TOptional, Type } from 'typebox';
import type { Stack } from '../stack.ts';
import type { Job } from './run.ts';

export interface JobKind {
  options: TObject;
  create(stack: Stack, options: never): Job;
  /** In bytes, for options that are larger than a usual request. */
  bodyLimit?: number;
  /** Options that are left out of the saved run. */
  unsaved?: string[];
}

export function kind<Options extends TObject>(
  options: Options,
  create: (stack: Stack, options: Static<Options>) => Job,
  more: Pick<JobKind, 'bodyLimit' | 'unsaved'> = {},
): JobKind {
  return { options: { ...options, additionalProperties: false } as TObject, create, ...more };
}

export const whole = (minimum: number, maximum: number): TOptional<TInteger> =>
  Type.Optional(Type.Integer({ minimum, maximum }));
export const flag = Type.Optional(Type.Boolean());
