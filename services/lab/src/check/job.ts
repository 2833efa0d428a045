import { Type } from 'typebox';
import { flag, kind, whole } from '../run/job-kind.ts';
import { check, MOST_SECONDS } from './check.ts';
import { CHECK_FAULTS } from './fault-names.ts';

export const checkJob = kind(
  Type.Object({
    faults: flag,
    only: Type.Optional(Type.Array(Type.Enum([...CHECK_FAULTS]), { minItems: 1 })),
    seconds: whole(1, MOST_SECONDS),
    operations: whole(1, 100_000_000),
    seed: whole(0, 2 ** 31),
  }),
  (stack, options) => ({
    name: 'check',
    needsQuiet: true,
    // The promises hold while switches change, and turning the guard off in the middle is a way to see it fail.
    holdsSwitches: false,
    work: (run) => check(stack, run, options),
  }),
);
