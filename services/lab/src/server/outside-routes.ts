// Runs that the command line does in its own process, and the lab only follows and saves. It never runs a user's file.
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Static, Type } from 'typebox';
import { Problem } from '../../../api/src/http/problems.ts';
import type { App } from '../../../api/src/http/server.ts';
import { Failure } from '../failure.ts';
import type { Report } from '../report.ts';
import { STOPPED } from '../run/ending.ts';
import type { Run } from '../run/run.ts';
import type { LiveRun } from './live-run.ts';
import { ReportSchema } from './report-schema.ts';
import { startStreaming } from './run-routes.ts';
import type { Runner } from './runner.ts';
import { Name, RunId } from './saved-routes.ts';

/** How long a command that was told to stop has to send its figures. */
const GRACE_MS = 6000;
const RESULT_LIMIT_BYTES = 4 * 1024 * 1024;

const Outside = Type.Object({
  name: Name,
  inputs: Type.Record(Type.String(), Type.Unknown()),
  turn: Type.Optional(Type.Object({ needsQuiet: Type.Boolean() })),
});
const Progress = Type.Object({ text: Type.String(), secondsLeft: Type.Optional(Type.Number()) });
const Result = Type.Object({
  report: Type.Optional(ReportSchema),
  cut: Type.Optional(Type.Object({ outcome: Type.Enum(['stopped', 'spoiled', 'error']), reason: Type.String() })),
});
type Result = Static<typeof Result>;

export function outsideRoutes(app: App, runner: Runner): void {
  const results = new EventEmitter();

  async function awaitResult(run: Run, callerGone: Promise<unknown>): Promise<Report> {
    const done = new AbortController();
    const { signal } = done;
    const result = once(results, run.id, { signal }).then(([{ report }]) => report as Result['report']);
    const overdue = once(run.signal, 'abort', { signal }).then(() => sleep(GRACE_MS, undefined, { signal }));
    run.say('Running on the command line.');
    const report = await Promise.race([result, overdue, callerGone.then(() => undefined)]).finally(() => done.abort());
    if (!report) throw new Failure(STOPPED.reason);
    return report;
  }

  app.post('/api/runs/outside', { schema: { body: Outside } }, ({ body: { name, inputs, turn } }, reply) => {
    const callerGone = new Promise((resolve) => reply.raw.on('close', resolve));
    const needsQuiet = turn?.needsQuiet ?? false;
    const job = { name, needsQuiet, holdsSwitches: false, work: (run: Run) => awaitResult(run, callerGone) };
    startStreaming(runner, { job, inputs, aside: !turn }, reply.hijack());
  });

  function awaited(id: string): LiveRun {
    const run = runner.find(id);
    if (!run || results.listenerCount(id) === 0) throw new Problem(404, 'The lab is not waiting for that run.');
    return run;
  }

  app.post('/api/runs/:id/progress', { schema: { params: RunId, body: Progress } }, async ({ params, body }) => {
    awaited(params.id).say(body.text, body.secondsLeft);
    return {};
  });

  app.post(
    '/api/runs/:id/result',
    { schema: { params: RunId, body: Result }, bodyLimit: RESULT_LIMIT_BYTES },
    async ({ params, body }) => {
      const run = awaited(params.id);
      run.cut ??= body.cut;
      results.emit(run.id, body);
      await runner.ended(run);
      return {};
    },
  );
}
