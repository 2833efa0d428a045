import type { Command } from 'commander';
import * as parse from '../../arguments.ts';
import { runInLab } from '../lab-client.ts';
import { show } from '../program.ts';

export function exampleCommands(program: Command): void {
  program
    .command('example')
    .description('run the worked example, and judge it')
    .option('--quick', 'a tenth of the TTL: 3 minutes instead of 22')
    .option('--stages <a,b>', 'only these stages', parse.words)
    .action((options) => show(runInLab('example', options)));
}
