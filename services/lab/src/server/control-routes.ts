// Everything that changes the stack. The command line and the console both use these routes.
import { Type } from 'typebox';
import { Problem } from '../../../api/src/http/problems.ts';
import type { App } from '../../../api/src/http/server.ts';
import { SwitchChange } from '../../../api/src/http/switch-routes.ts';
import { Failure } from '../failure.ts';
import type { FaultBoard } from '../faults/board.ts';
import { CONSOLE_FAULTS } from '../faults/list.ts';
import type { Report } from '../report.ts';
import type { Job, Progress } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { JOBS } from './jobs.ts';
import type { Runner } from './runner.ts';

/** A run answers with one of these to a line: any number of progress events, then a report or an error. */
export type RunEvent = { progress: Progress } | { report: Report } | { error: string };

export interface Controls {
  stack: Stack;
  runner: Runner;
  faults: FaultBoard;
  reset(): Promise<void>;
}

export function controlRoutes(app: App, { stack, runner, faults, reset }: Controls): void {
  async function follow(job: Job, send: (event: RunEvent) => void, caller?: AbortSignal): Promise<void> {
    try {
      if (job.needsQuiet) await faults.clear();
      const report = await runner.start(job, (progress) => send({ progress }), caller);
      if (job.name === 'example') await stack.remember('example', report);
      send({ report });
    } catch (err) {
      if (!(err instanceof Failure)) stack.log.error({ err, job: job.name }, 'run failed');
      send({ error: (err as Error).message });
    }
  }

  for (const [name, kind] of Object.entries(JOBS)) {
    // A run ends when its caller hangs up, so Ctrl-C undoes everything. With `?keep`, it goes on.
    const schema = { body: kind.options, querystring: Type.Object({ keep: Type.Optional(Type.String()) }) };
    app.post(`/api/runs/${name}`, { schema }, async ({ body, query }, reply) => {
      const { raw } = reply.hijack();
      const caller = new AbortController();
      if (query.keep === undefined) raw.on('close', () => caller.abort());
      raw.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
      await follow(
        kind.create(stack, body as never),
        (event) => raw.write(`${JSON.stringify(event)}\n`),
        caller.signal,
      );
      raw.end();
    });
  }

  app.post('/api/stop', async () => ({ stopped: (await runner.stop()) ?? null }));

  app.patch('/api/switches', { schema: { body: SwitchChange } }, ({ body }) => stack.setForPerson(body));

  app.post(
    '/api/faults/:name',
    { schema: { params: Type.Object({ name: Type.Enum(CONSOLE_FAULTS) }) } },
    async ({ params }) => {
      if (runner.current?.needsQuiet)
        throw new Problem(409, `Stop "${runner.current.name}" first: a fault would spoil it.`);
      await faults.start(params.name);
      return {};
    },
  );

  app.post('/api/reset', () => reset().then(() => ({})));
}
