import type { Command } from 'commander';
import { homeOf } from '../../launcher/home.ts';
import { done, show, wantsJson } from '../program.ts';
import { upCommand } from '../up.ts';

export function stackCommands(program: Command): void {
  program
    .command('up')
    .description('start the stack without Docker')
    .option('-d, --detach', 'leave it running in the background')
    .option('--no-demo', 'do not play the quick example')
    .action((options) => upCommand({ ...options, json: wantsJson() }));

  program
    .command('down')
    .description('stop the stack that "up" started')
    .option('--wipe', 'delete its data too')
    .action(async (options) => {
      const { down, wipe } = await import('../../launcher/down.ts');
      const home = homeOf(process.env);
      const stopped = await down(home);
      if (options.wipe) wipe(home);
      await done(
        { stopped, wiped: options.wipe === true },
        `${stopped ? 'Stopped.' : 'Nothing was running.'} The data in ${home} is ${options.wipe ? 'deleted' : 'kept'}.`,
      );
    });

  program
    .command('status')
    .description('show where everything is, and whether it is running')
    .action(async () => show((await import('../status.ts')).status()));
}
