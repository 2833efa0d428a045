import { once } from 'node:events';
import { type Static, type TInteger, type TObject, type TOptional, Type } from 'typebox';
import { STAGE_NAMES } from '../../../api/src/switches/switches.ts';
import { check } from '../check/check.ts';
import { demo } from '../example/demo.ts';
import { example } from '../example/example.ts';
import { LESSON_NAMES } from '../lessons/list.ts';
import { runLesson } from '../lessons/run.ts';
import { load } from '../load/load.ts';
import { SCENARIO_NAMES } from '../load/scenarios.ts';
import type { Stack } from '../stack.ts';
import type { Job } from './runner.ts';

export interface JobKind {
  options: TObject;
  create(stack: Stack, options: never): Job;
}

function kind<Options extends TObject>(
  options: Options,
  create: (stack: Stack, options: Static<Options>) => Job,
): JobKind {
  return { options: { ...options, additionalProperties: false } as TObject, create };
}

const whole = (minimum: number, maximum: number): TOptional<TInteger> =>
  Type.Optional(Type.Integer({ minimum, maximum }));
const flag = Type.Optional(Type.Boolean());

/** Everything that the lab can be asked to run, with the options that each takes. */
export const JOBS = {
  demo: kind(Type.Object({}), (stack) => ({ name: 'demo', needsQuiet: false, work: (run) => demo(stack, run) })),

  example: kind(
    Type.Object({ quick: flag, stages: Type.Optional(Type.Array(Type.Enum([...STAGE_NAMES]), { minItems: 1 })) }),
    (stack, options) => ({ name: 'example', needsQuiet: true, work: (run) => example(stack, run, options) }),
  ),

  load: kind(
    Type.Object({ scenario: Type.Enum(SCENARIO_NAMES), rate: whole(1, 100_000), seconds: whole(1, 86_400) }),
    (stack, options) => ({
      name: `load ${options.scenario}`,
      needsQuiet: false,
      work: (run) => load(stack, run, options),
    }),
  ),

  check: kind(Type.Object({ faults: flag, seconds: whole(1, 600), seed: whole(0, 2 ** 31) }), (stack, options) => ({
    name: 'check',
    needsQuiet: true,
    work: (run) => check(stack, run, options),
  })),

  lesson: kind(
    Type.Object({
      lesson: Type.Enum(LESSON_NAMES),
      capacity: whole(1, 1000),
      keys: Type.Optional(Type.String({ maxLength: 20_000 })),
      nodes: whole(1, 100),
      points: whole(1, 5000),
    }),
    (stack, options) => ({
      name: `lesson ${options.lesson}`,
      needsQuiet: true,
      work: (run) => runLesson(stack, run, options),
    }),
  ),

  /** Keeps the lab's turn for a program that the command line runs itself. The lab never runs a user's file. */
  outside: kind(
    Type.Object({ name: Type.String({ maxLength: 200 }), needsQuiet: Type.Boolean() }),
    (_stack, options) => ({
      ...options,
      async work(run) {
        run.say(`Running ${options.name}.`);
        await once(run.signal, 'abort');
        throw run.signal.reason;
      },
    }),
  ),
} satisfies Record<string, JobKind>;
