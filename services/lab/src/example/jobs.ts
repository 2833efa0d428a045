import { Type } from 'typebox';
import { STAGE_NAMES } from '../../../api/src/switches/switches.ts';
import { flag, kind } from '../run/job-kind.ts';
import { demo } from './demo.ts';
import { example } from './example.ts';

export const demoJob = kind(Type.Object({}), (stack) => ({
  name: 'demo',
  needsQuiet: false,
  work: (run) => demo(stack, run),
}));

export const exampleJob = kind(
  Type.Object({ quick: flag, stages: Type.Optional(Type.Array(Type.Enum([...STAGE_NAMES]), { minItems: 1 })) }),
  (stack, options) => ({ name: 'example', needsQuiet: true, work: (run) => example(stack, run, options) }),
);
