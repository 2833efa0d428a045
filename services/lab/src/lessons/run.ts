import { CLAIM } from '../../../../loadtest/lib/model.ts';
import { type Report, text } from '../report.ts';
import { type Run, unlessStopped } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { Classroom, type Lesson, type LessonOptions } from './classroom.ts';
import { fencing } from './fencing.ts';
import { LESSONS, type LessonName } from './list.ts';
import { lock } from './lock.ts';
import { lru } from './lru.ts';
import { quote } from './quotes.ts';
import { replicaLag } from './replica-lag.ts';
import { ringLesson } from './ring.ts';
import { staleFill } from './stale-fill.ts';
import { stampede } from './stampede.ts';

const TEACH: Record<LessonName, Lesson> = {
  lru,
  'replica-lag': replicaLag,
  ring: ringLesson,
  lock,
  fencing,
  stampede,
  'stale-fill': staleFill,
};

/** Runs a lesson at the `cached` stage, and then puts the stack back as it was. Stop gives what it had found so far. */
export function runLesson(
  stack: Stack,
  run: Run,
  { lesson, ...options }: LessonOptions & { lesson: LessonName },
): Promise<Report> {
  return stack.restoringSwitches(async () => {
    await stack.set({ stage: 'cached', cacheNodes: 1, ttlSeconds: CLAIM.ttlSeconds });
    const classroom = new Classroom(stack, run);
    const verdict = await unlessStopped(run, TEACH[lesson](classroom, options)).finally(() => classroom.tidy());
    if (verdict) classroom.show(quote(lesson));
    const { blocks, data } = classroom;
    return {
      ok: false,
      ...verdict,
      data: { lesson, ...data },
      blocks: blocks.length ? [text(LESSONS[lesson]), ...blocks] : [],
    };
  });
}
