import { type Static, Type } from 'typebox';
import type { Switchboard } from '../switches/switchboard.ts';
import { STAGE_NAMES, STAGES, SwitchesSchema, stageOf } from '../switches/switches.ts';
import { Problem } from './problems.ts';
import { PROBLEMS } from './schemas.ts';
import type { App } from './server.ts';

export const SwitchChange = Type.Partial(
  Type.Object({ stage: Type.Enum([...STAGE_NAMES]), ...SwitchesSchema.properties }),
  {
    additionalProperties: false,
    examples: [{ stage: 'cached' }],
  },
);
export type SwitchChange = Static<typeof SwitchChange>;

const SwitchState = Type.Object({
  stage: Type.Enum([...STAGE_NAMES, 'custom']),
  switches: SwitchesSchema,
  unsafeSeconds: Type.Integer({ description: 'How long guard=off has left.' }),
});
export type SwitchState = Static<typeof SwitchState>;

export function switchRoutes(app: App, switchboard: Switchboard, redisNodes: number): void {
  const response = { 200: SwitchState, ...PROBLEMS };
  const state = (): SwitchState => ({
    stage: stageOf(switchboard.current),
    switches: switchboard.current,
    unsafeSeconds: switchboard.unsafeSeconds,
  });

  app.get('/switches', { schema: { summary: 'The switches in force', response } }, () =>
    switchboard.sync().then(state),
  );

  app.patch(
    '/switches',
    { schema: { summary: 'Set a stage or switches on every instance', body: SwitchChange, response } },
    ({ body: { stage, ...switches } }) => {
      if ((switches.cacheNodes ?? 1) > redisNodes) {
        throw new Problem(400, `cacheNodes must be at most ${redisNodes}, the number of Redis nodes.`);
      }
      return switchboard.set({ ...(stage && STAGES[stage]), ...switches }).then(state);
    },
  );

  app.delete('/switches', { schema: { summary: "Go back to the environment's switches", response } }, () =>
    switchboard.reset().then(state),
  );
}
