import { Type } from 'typebox';
import { flag, kind, whole } from '../run/job-kind.ts';
import { check } from './check.ts';

export const checkJob = kind(
  Type.Object({ faults: flag, seconds: whole(1, 600), seed: whole(0, 2 ** 31) }),
  (stack, options) => ({
    name: 'check',
    needsQuiet: true,
    work: (run) => check(stack, run, options),
  }),
);
