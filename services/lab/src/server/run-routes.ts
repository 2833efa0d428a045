// Starting and stopping runs.
import type { FastifyReply } from 'fastify';
import { Type } from 'typebox';
import { Problem } from '../../../api/src/http/problems.ts';
import type { App } from '../../../api/src/http/server.ts';
import type { JobKind } from '../run/job-kind.ts';
import type { Stack } from '../stack.ts';
import { JOBS } from './jobs.ts';
import type { LiveRun, Order } from './live-run.ts';
import type { Runner } from './runner.ts';

const StartQuery = Type.Object({
  /** Without this, a run ends when its caller hangs up, so that a killed command leaves nothing going. */
  keep: Type.Optional(Type.String()),
  /** The id of the one run that this may end, or "none". Without it, this ends any. */
  replace: Type.Optional(Type.String()),
});

/** Starts a run, and answers with its events, one to a line. */
export function startStreaming(runner: Runner, order: Order, { raw }: FastifyReply, keep = false): LiveRun {
  raw.writeHead(200, { 'content-type': 'application/x-ndjson' });
  const { run, ended } = runner.start({ ...order, onEvent: (event) => raw.write(`${JSON.stringify(event)}\n`) });
  if (!keep) raw.on('close', () => runner.stop([run], 'Stopped, because the command that started it has gone.'));
  void ended.then(() => raw.end());
  return run;
}

export function runRoutes(app: App, stack: Stack, runner: Runner): void {
  for (const [name, { options, create, bodyLimit, unsaved = [] }] of Object.entries<JobKind>(JOBS)) {
    const schema = { body: options, querystring: StartQuery };
    app.post(`/api/runs/${name}`, { schema, bodyLimit }, ({ body, query }, reply) => {
      const going = runner.inTurn.find((run) => !run.isDemo && !run.cut);
      if (going && (query.replace ?? going.id) !== going.id)
        throw new Problem(409, `"${going.name}" is running. Starting another run would stop it.`);
      const inputs = Object.fromEntries(Object.entries(body).filter(([option]) => !unsaved.includes(option)));
      const job = create(stack, body as never);
      startStreaming(runner, { job, inputs }, reply.hijack(), query.keep !== undefined);
    });
  }

  const Stop = Type.Union([Type.Object({ id: Type.Optional(Type.String()) }), Type.Null()]);
  app.post('/api/stop', { schema: { body: Stop } }, async ({ body }) => {
    const runs = body?.id === undefined ? undefined : [runner.find(body.id) ?? []].flat();
    return { stopped: (await runner.stop(runs)) ?? null };
  });
}
