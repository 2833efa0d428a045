import { Type } from 'typebox';
import { kind } from '../../run/job-kind.ts';
import { MAX_REQUESTS } from './plan.ts';
import { replay } from './replay.ts';

const page = Type.Integer({ minimum: -MAX_REQUESTS, maximum: MAX_REQUESTS, not: { const: 0 } });

/** The command line reads the log. Only its pattern, as numbers, comes to the lab. */
export const replayJob = kind(
  Type.Object({
    requests: Type.Array(page, { minItems: 1, maxItems: MAX_REQUESTS }),
    rate: Type.Integer({ minimum: 1, maximum: 100_000 }),
  }),
  (stack, options) => ({ name: 'load replay', needsQuiet: true, work: (run) => replay(stack, run, options) }),
  { bodyLimit: 10 * MAX_REQUESTS, unsaved: ['requests'] },
);
