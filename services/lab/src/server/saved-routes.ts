// Reading saved runs.
import { Type } from 'typebox';
import { Problem } from '../../../api/src/http/problems.ts';
import type { App } from '../../../api/src/http/server.ts';
import { comparisonPage, runPage } from '../html/page.ts';
import { compare } from '../run/compare.ts';
import type { Comparison, CurrentRun, SavedRun } from '../run/saved.ts';
import { KEPT_RUNS, type RunStore } from './run-store.ts';
import type { Runner } from './runner.ts';

/** Postgres cannot hold a NUL. */
export const Name = Type.String({
  maxLength: 200,
  pattern: '^[^\\u0000]+$',
  description: 'plain text, and not empty.',
});
export const RunId = Type.Object({ id: Name });

const Filter = Type.Object({
  kind: Type.Optional(Name),
  name: Type.Optional(Name),
  whole: Type.Optional(Type.String()),
  limit: Type.Optional(Type.String({ pattern: '^[1-9]\\d{0,8}$', description: 'a whole number above 0.' })),
});
const HTML = 'text/html; charset=utf-8';

export function savedRoutes(app: App, runner: Runner, store: RunStore): void {
  async function saved(id: string): Promise<SavedRun> {
    const live = runner.find(id);
    if (live) throw new Problem(409, `"${live.name}" is still running. Wait for it, or stop it.`);
    const run = await store.get(id);
    if (!run) throw new Problem(404, `There is no saved run "${id}". The lab keeps the latest ${KEPT_RUNS}.`);
    return run;
  }

  async function comparison(ids: { a: string; b: string }): Promise<Comparison> {
    const [a, b] = await Promise.all([saved(ids.a), saved(ids.b)]);
    return { a, b, report: compare(a, b) };
  }

  app.get('/api/runs', { schema: { querystring: Filter } }, async ({ query: { kind, name, whole, limit } }) => ({
    current: runner.state().current,
    runs: await store.list({ kind, name, whole: whole !== undefined, limit: limit ? Number(limit) : undefined }),
  }));

  app.get(
    '/api/runs/:id',
    { schema: { params: RunId } },
    async ({ params }): Promise<SavedRun | CurrentRun> => runner.find(params.id)?.view() ?? saved(params.id),
  );

  app.get('/api/runs/:id/report.html', { schema: { params: RunId } }, async ({ params }, reply) => {
    const page = runPage(await saved(params.id));
    return reply.type(HTML).send(page);
  });

  const schema = { querystring: Type.Object({ a: Name, b: Name }) };
  app.get('/api/compare', { schema }, ({ query }) => comparison(query));
  app.get('/api/compare.html', { schema }, async ({ query }, reply) => {
    const page = comparisonPage(await comparison(query));
    return reply.type(HTML).send(page);
  });
}
