import type { Command } from 'commander';
import type { SwitchState } from '../../../../api/src/http/switch-routes.ts';
import * as parse from '../../arguments.ts';
import { table, text } from '../../report.ts';
import { callLab } from '../lab-client.ts';
import { show } from '../program.ts';

async function setSwitches(change: object): Promise<void> {
  const state = await callLab<SwitchState>('PATCH', '/api/switches', change);
  const rows = Object.entries(state.switches).map(([name, value]) => [name, String(value)]);
  const warning =
    state.unsafeSeconds > 0
      ? [text(`The guard is off, so reads can be stale. It comes back on in ${state.unsafeSeconds} s.`, 'bad')]
      : [];
  await show({
    ok: true,
    data: state,
    blocks: [table(['switch', 'value'], rows, `Stage: ${state.stage}`), ...warning],
  });
}

export function switchesCommands(program: Command): void {
  program
    .command('stage')
    .description('switch every instance to baseline, cached or tuned')
    .argument('[name]', 'leave out to see the stage in force', parse.word)
    .action((stage) => setSwitches({ stage }));

  program
    .command('set')
    .description('change switches on every instance')
    .argument('[KEY=VALUE...]', 'such as ttlSeconds=60 guard=off; leave out to see them all')
    .action((pairs) => setSwitches(parse.switchChange(pairs)));
}
