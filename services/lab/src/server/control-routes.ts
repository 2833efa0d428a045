// What changes the stack, apart from runs. The command line and the console both use these routes.
import { Type } from 'typebox';
import { Problem } from '../../../api/src/http/problems.ts';
import type { App } from '../../../api/src/http/server.ts';
import { SwitchChange } from '../../../api/src/http/switch-routes.ts';
import type { FaultBoard } from '../faults/board.ts';
import { CONSOLE_FAULTS, FAULT_LABELS } from '../faults/list.ts';
import type { Stack } from '../stack.ts';
import type { Runner } from './runner.ts';
import { inWords } from './words.ts';

export interface Controls {
  stack: Stack;
  runner: Runner;
  faults: FaultBoard;
  resetAudit(): void;
}

export function controlRoutes(app: App, { stack, runner, faults, resetAudit }: Controls): void {
  const refusing =
    (consequence: string) =>
    (error: unknown): never => {
      throw new Problem(503, `${consequence} ${inWords(error, stack.log)}`);
    };

  app.patch('/api/switches', { schema: { body: SwitchChange } }, ({ body }) => {
    if (Object.keys(body).length === 0) return stack.switches();
    const holder = runner.inTurn.findLast((run) => run.holdsSwitches);
    if (holder) throw new Problem(409, `"${holder.name}" is using the switches. Wait for it, or stop it first.`);
    return stack.setForPerson(body);
  });

  app.post(
    '/api/faults/:name',
    { schema: { params: Type.Object({ name: Type.Enum(CONSOLE_FAULTS) }) } },
    async ({ params: { name } }) => {
      const quiet = runner.inTurn.findLast((run) => run.needsQuiet);
      if (quiet) throw new Problem(409, `Stop "${quiet.name}" first: a fault would spoil it.`);
      await faults.start(name).catch(refusing(`"${FAULT_LABELS[name]}" could not start.`));
      return {};
    },
  );

  // Only setting the switches can fail, and it has to follow the stop, since a run puts back those that it found.
  // So an empty change goes first, to prove that the API and the primary take one.
  app.post('/api/reset', async () => {
    await stack.set({}).catch(refusing('Nothing was reset.'));
    await runner.stop(runner.inTurn, 'Stopped, because the lab was reset.');
    await stack.setForPerson('defaults').catch(refusing('Any run was stopped, but the rest was not reset. Try again.'));
    await faults.clear();
    resetAudit();
    return {};
  });
}
