import type { Command } from 'commander';
import * as parse from '../arguments.ts';
import { runInLab } from '../lab-client.ts';
import { show } from '../program.ts';

export function checkCommands(program: Command): void {
  program
    .command('check')
    .description('record concurrent reads and writes, and judge them against the promises')
    .option('--faults', 'break each server in turn meanwhile')
    .option('--seconds <n>', 'how long (default: 10; every fault runs at least once)', parse.seconds)
    .option('--seed <n>', 'fixes what each client does (default: 1)', parse.whole)
    .action((options) => show(runInLab('check', options)));
}
