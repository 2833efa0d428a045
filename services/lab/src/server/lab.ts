// The one place where the lab's parts meet.
import fastifyStatic from '@fastify/static';
import { guardChanges } from '../../../api/src/http/access.ts';
import { createServer } from '../../../api/src/http/server.ts';
import type { SwitchState } from '../../../api/src/http/switch-routes.ts';
import { predictFor } from '../example/predict.ts';
import { Failure } from '../failure.ts';
import { FaultBoard } from '../faults/board.ts';
import { healReplica } from '../faults/replica.ts';
import { inPackage } from '../paths.ts';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { type AuditMode, startAuditor } from './auditor.ts';
import { controlRoutes } from './control-routes.ts';
import { createExporter } from './exporter.ts';
import { JOBS } from './jobs.ts';
import { Runner } from './runner.ts';
import { shopRoutes } from './shop-routes.ts';
import { type Audit, viewRoutes } from './view-routes.ts';

export interface Lab {
  close(): Promise<void>;
}

export interface Listen {
  host: string;
  port: number;
  /** The host port of Grafana, where there is one. */
  grafanaPort?: number;
}

/** The auditor works for this long after a console last asked for the state. */
const WATCHED_MS = 10_000;

export async function startLab(stack: Stack, { host, port, grafanaPort }: Listen): Promise<Lab> {
  // A lab that was killed may have left switches, faults and products behind.
  await stack.prepare();
  await Promise.all([stack.set('defaults'), healReplica(stack), stack.removeProducts()]);
  await until('the replica to catch up', () => stack.replica.query({ text: 'SELECT FROM lab.memory' }), 600_000);

  const exporter = createExporter(stack);
  const totals: Audit = { reads: 0, stale: 0 };
  function audit(reads: number, stale: number): void {
    totals.reads += reads;
    totals.stale += stale;
    exporter.audit(reads, stale);
  }
  const runner = new Runner(stack, audit);
  const faults = new FaultBoard(stack);

  let switches: SwitchState | undefined;
  let watchedAt = -Infinity;
  function auditMode(): AuditMode {
    if (runner.current?.needsQuiet) return 'idle';
    if (switches?.switches.guard === 'off') return 'hunting';
    return performance.now() - watchedAt < WATCHED_MS ? 'watching' : 'idle';
  }
  const stopAuditor = startAuditor(stack, auditMode, audit);

  async function reset(): Promise<void> {
    await runner.stop();
    await faults.clear();
    await stack.set('defaults');
    Object.assign(totals, { reads: 0, stale: 0 });
  }

  const app = createServer(stack.log);
  app.addHook('onRequest', guardChanges(stack.settings));
  controlRoutes(app, { stack, runner, faults, reset });
  shopRoutes(app, stack);
  viewRoutes(app, { stack, runner, faults, totals, grafanaPort, onWatched: () => (watchedAt = performance.now()) });
  app.get('/healthz', async () => ({ status: 'alive' }));
  app.get('/metrics', async (_request, reply) => {
    stack.switches().then(
      (state) => (switches = state),
      () => {},
    );
    const offered = runner.current?.offered;
    await exporter.sample(offered && switches && predictFor(offered, switches.switches));
    return reply.type(exporter.registry.contentType).send(await exporter.registry.metrics());
  });
  await app.register(fastifyStatic, { root: inPackage('dist/console') });
  await app.listen({ host, port });

  if (stack.settings.DEMO) {
    runner
      .start(JOBS.demo.create(stack, {} as never))
      .catch((err) => stack.log[err instanceof Failure ? 'info' : 'error']({ err }, 'the demo ended early'));
  }

  return {
    async close() {
      await runner.stop();
      await Promise.allSettled([faults.clear(), stopAuditor()]);
      app.server.closeAllConnections();
      await Promise.all([app.close(), exporter.close(), stack.close()]);
    },
  };
}
