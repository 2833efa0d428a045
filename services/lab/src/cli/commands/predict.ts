import type { Command } from 'commander';
import { CLAIM, MIX } from '../../../../../loadtest/lib/model.ts';
import { predict } from '../../example/predict.ts';
import { Failure } from '../../failure.ts';
import * as parse from '../arguments.ts';
import { show } from '../program.ts';

export function predictCommands(program: Command): void {
  program
    .command('predict')
    .description('predict the hit rate for your own traffic')
    .option('--rate <n>', 'requests a second', parse.positive, 1000)
    .option('--write-share <share>', 'of those, writes', parse.share, MIX.edits)
    .option('--search-share <share>', 'of those, neither pages nor writes', parse.share, MIX.searches)
    .option('--catalog <n>', 'products that get traffic', parse.positive, 12_500)
    .option('--skew <s>', 'Zipf exponent; 0 is uniform', parse.decimal, 1)
    .option('--ttl <seconds>', 'life of a copy', parse.seconds, CLAIM.ttlSeconds)
    .option('--cache-size <pages>', 'room in the cache (default: no limit)', parse.positive)
    .action((options) => {
      if (options.writeShare + options.searchShare >= 1)
        throw new Failure('--write-share and --search-share leave no page reads.');
      if (options.skew > 5) throw new Failure('--skew must be from 0 to 5. Shops are near 1.');
      return show(predict(options));
    });
}
