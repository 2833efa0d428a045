import type { Command } from 'commander';
import * as parse from '../../arguments.ts';
import { Failure } from '../../failure.ts';
import { otherTarget } from '../../load/k6-env.ts';
import { SCENARIO_NAMES } from '../../load/scenarios.ts';
import { requireStack, runInLab } from '../lab-client.ts';
import { show, wantsJson } from '../program.ts';
import { replayCommand } from './replay.ts';

export function loadCommands(program: Command): void {
  const load = program
    .command('load')
    .description('run a k6 scenario, or your own script')
    .argument('<name|file>', `${SCENARIO_NAMES.join(', ')}, or a path`)
    .option('--rate <n>', 'requests a second', parse.positive)
    .option('--seconds <n>', 'how long', parse.seconds)
    .hook('preSubcommand', refuseOtherTarget)
    .action(async (name: string, options) => {
      const scenario = SCENARIO_NAMES.find((known) => known === parse.word(name));
      if (scenario) return show(refuseOtherTarget().then(() => runInLab('load', { scenario, ...options })));
      if (parse.word(name) === 'example') throw new Failure('Run that one with "shelflife example".');
      await show((await import('../own-script.ts')).runOwnScript(name, { ...options, json: wantsJson() }));
    });
  replayCommand(load);
}

/** The lab can load only its own shop, and a pass there must not be taken for a pass elsewhere. */
async function refuseOtherTarget(): Promise<void> {
  if (!process.env.BASE_URL?.trim()) return;
  const { topology } = await requireStack();
  if (!otherTarget(topology, process.env)) return;
  throw new Failure(
    `BASE_URL is set, but a scenario by name always tests this stack's shop, at ${topology.gateway}. Unset BASE_URL, or give a script's path, which follows it: shelflife load loadtest/steady.ts`,
  );
}
