import { checkJob } from '../check/job.ts';
import { demoJob, exampleJob } from '../example/jobs.ts';
import { lessonJob } from '../lessons/job.ts';
import { loadJob } from '../load/job.ts';
import type { JobKind } from '../run/job-kind.ts';
import { replayJob } from '../traffic/replay/job.ts';

/** Everything that the lab can be asked to run, with the options that each takes. */
export const JOBS = {
  demo: demoJob,
  example: exampleJob,
  load: loadJob,
  replay: replayJob,
  check: checkJob,
  lesson: lessonJob,
} satisfies Record<string, JobKind>;
