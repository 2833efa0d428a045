import type { Command } from 'commander';
import * as parse from '../arguments.ts';
import { show } from '../program.ts';

export function benchCommands(program: Command): void {
  program
    .command('bench')
    .description('compare the tuned stage with the Node cache libraries, on a scratch stack')
    .option('--rounds <n>', 'interleaved rounds', parse.positive, 3)
    .option('--seconds <n>', 'length of one measurement', parse.seconds, 3)
    .option('--instances <n>', 'instances running while one takes the load', parse.positive, 1)
    .option('--workloads <a,b>', 'only these of mixed, mixed-wide, hits', parse.words)
    .option('--contenders <a,b>', 'only these', parse.words)
    .action(async (options) => show((await import('../../bench/bench.ts')).benchCommand(options)));
}
