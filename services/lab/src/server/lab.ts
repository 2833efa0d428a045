// The one place where the lab's parts meet.
import fastifyStatic from '@fastify/static';
import { restrictWrites } from '../../../api/src/http/access.ts';
import { createServer } from '../../../api/src/http/server.ts';
import type { SwitchState } from '../../../api/src/http/switch-routes.ts';
import { removeLabels } from '../check/sql.ts';
import { predictFor } from '../example/predict.ts';
import { FaultBoard } from '../faults/board.ts';
import { healAll } from '../faults/heal.ts';
import { replicaCaughtUp } from '../faults/replica.ts';
import { inPackage } from '../paths.ts';
import type { Stack } from '../stack.ts';
import { type AuditMode, startAuditor } from './auditor.ts';
import { controlRoutes } from './control-routes.ts';
import { adoptEarlierExample } from './earlier-example.ts';
import { createExporter } from './exporter.ts';
import { JOBS } from './jobs.ts';
import { outsideRoutes } from './outside-routes.ts';
import { runRoutes } from './run-routes.ts';
import { RunStore } from './run-store.ts';
import { Runner } from './runner.ts';
import { savedRoutes } from './saved-routes.ts';
import { shopRoutes } from './shop-routes.ts';
import { trafficRoutes } from './traffic-routes.ts';
import { type Audit, viewRoutes } from './view-routes.ts';
import { describeLimits } from './words.ts';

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
  await healAll(stack.topology);
  await stack.prepare();
  await Promise.all([stack.set('defaults'), stack.removeProducts().then(() => removeLabels(stack))]);
  await replicaCaughtUp(stack);

  const exporter = createExporter(stack);
  const totals: Audit = { reads: 0, stale: 0 };
  function audit(reads: number, stale: number): void {
    totals.reads += reads;
    totals.stale += stale;
    exporter.audit(reads, stale);
  }
  const faults = new FaultBoard(stack);
  const store = new RunStore(stack.primary, stack.log);
  await store.prepare();
  await adoptEarlierExample(stack, store);
  const runner = new Runner({ stack, faults, audit }, store);

  let switches: SwitchState | undefined;
  let watchedAt = -Infinity;
  function auditMode(): AuditMode {
    if (runner.inTurn.some((run) => run.needsQuiet)) return 'idle';
    if (switches?.switches.guard === 'off') return 'hunting';
    return performance.now() - watchedAt < WATCHED_MS ? 'watching' : 'idle';
  }
  const stopAuditor = startAuditor(stack, auditMode, audit);

  const app = createServer(stack.log);
  app.addHook('onRequest', restrictWrites(stack.settings));
  app.setSchemaErrorFormatter(describeLimits);
  controlRoutes(app, { stack, runner, faults, resetAudit: () => Object.assign(totals, { reads: 0, stale: 0 }) });
  runRoutes(app, stack, runner);
  outsideRoutes(app, runner);
  savedRoutes(app, runner, store);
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
  await app.register(trafficRoutes);
  await app.register(fastifyStatic, { root: inPackage('dist/console') });
  await app.listen({ host, port });

  if (stack.settings.DEMO) {
    const { ended } = runner.start({ job: JOBS.demo.create(stack, {} as never), inputs: {} });
    void ended.then(({ conclusion }) => stack.log.info({ conclusion }, 'the demo ended'));
  }

  return {
    async close() {
      await runner.stop(runner.inTurn, 'Stopped, because the lab shut down.');
      await Promise.allSettled([faults.clear(), stopAuditor(), store.close()]);
      app.server.closeAllConnections();
      await Promise.all([app.close(), exporter.close(), stack.close()]);
    },
  };
}
