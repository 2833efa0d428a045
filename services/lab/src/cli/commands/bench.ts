import type { Command } from 'commander';
import * as parse from '../../arguments.ts';
import { show } from '../program.ts';
import { runHere } from '../run-here.ts';

export function benchCommands(program: Command): void {
  program
    .command('bench')
    .description('compare Shelflife with the Node cache libraries, on a scratch stack')
    .option('--rounds <n>', 'interleaved rounds', parse.positive, 3)
    .option('--seconds <n>', 'length of one measurement', parse.seconds, 3)
    .option('--instances <n>', 'instances of each contender', parse.positive, 2)
    .option(
      '--workloads <a,b>',
      'only these of hits, mixed, mixed-wide, hot-purchases, library-memory, library-redis',
      parse.words,
    )
    .option('--contenders <a,b>', 'only these', parse.words)
    .action(async (options) => {
      const { bench } = await import('../../bench/bench.ts');
      // A stack that is running has to be quiet meanwhile.
      const own = { kind: 'bench', name: 'bench', inputs: options, turn: { needsQuiet: true } } as const;
      await show(runHere(own, (run) => bench(run, options)));
    });
}
