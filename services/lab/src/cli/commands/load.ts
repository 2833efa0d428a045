import type { Command } from 'commander';
import { Failure } from '../../failure.ts';
import { SCENARIO_NAMES } from '../../load/scenarios.ts';
import * as parse from '../arguments.ts';
import { runInLab } from '../lab-client.ts';
import { show, wantsJson } from '../program.ts';

export function loadCommands(program: Command): void {
  program
    .command('load')
    .description('run a k6 scenario, or your own script')
    .argument('<name|file>', `${SCENARIO_NAMES.join(', ')}, or a path`)
    .option('--rate <n>', 'requests a second', parse.positive)
    .option('--seconds <n>', 'how long', parse.seconds)
    .action(async (name: string, options) => {
      const scenario = SCENARIO_NAMES.find((known) => known === parse.word(name));
      if (scenario) return show(runInLab('load', { scenario, ...options }));
      if (parse.word(name) === 'example') throw new Failure('Run that one with "shelflife example".');
      await show((await import('../own-script.ts')).runOwnScript(name, { ...options, json: wantsJson() }));
    });
}
