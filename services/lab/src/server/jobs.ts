import { once } from 'node:events';
import { Type } from 'typebox';
import { checkJob } from '../check/job.ts';
import { demoJob, exampleJob } from '../example/jobs.ts';
import { lessonJob } from '../lessons/job.ts';
import { loadJob } from '../load/job.ts';
import { type JobKind, kind } from '../run/job-kind.ts';

/** Everything that the lab can be asked to run, with the options that each takes. */
export const JOBS = {
  demo: demoJob,
  example: exampleJob,
  load: loadJob,
  check: checkJob,
  lesson: lessonJob,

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
