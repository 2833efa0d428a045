import { Type } from 'typebox';
import { kind, whole } from '../run/job-kind.ts';
import { load } from './load.ts';
import { SCENARIO_NAMES } from './scenarios.ts';

export const loadJob = kind(
  Type.Object({ scenario: Type.Enum(SCENARIO_NAMES), rate: whole(1, 100_000), seconds: whole(1, 86_400) }),
  (stack, options) => ({
    name: `load ${options.scenario}`,
    needsQuiet: false,
    work: (run) => load(stack, run, options),
  }),
);
