import { Type } from 'typebox';
import { kind, whole } from '../run/job-kind.ts';
import { LESSON_NAMES } from './list.ts';
import { runLesson } from './run.ts';

export const lessonJob = kind(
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
);
