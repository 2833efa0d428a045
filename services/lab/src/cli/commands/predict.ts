import { type Command, InvalidArgumentError, Option } from 'commander';
import { CLAIM, MIX } from '../../../../../loadtest/lib/model.ts';
import * as parse from '../../arguments.ts';
import { type PredictOptions, predict } from '../../example/predict.ts';
import { Failure } from '../../failure.ts';
import type { Report } from '../../report.ts';
import { sizes, ttls } from '../../traffic/options.ts';
import { logOption, nowAndThen, usingLog, type WithLog, withLogOptions } from '../log-options.ts';
import { show } from '../program.ts';

/** These two are lists for a log and single values for the model, so they are read once that is known. */
interface Limits {
  ttl?: string;
  cacheSize?: string;
}

type ModelOptions = Limits & Required<Omit<PredictOptions, keyof Limits | 'rate'>> & { rate?: number };

export function predictCommands(program: Command): void {
  const forModel = (flags: string, about: string, read: (text: string) => number, otherwise: number): Option =>
    new Option(flags, about).argParser(read).default(otherwise).conflicts('log').helpGroup('The model, with no log:');

  const command = program
    .command('predict')
    .description('predict the hit rate for your own traffic, from a log or from the model')
    .addOption(logOption())
    .option('--ttl <a,b>', `life of a copy, such as 30,5m (the model takes one: ${CLAIM.ttlSeconds})`)
    .option('--cache-size <a,b>', 'entries, or bytes with a unit, such as 1000,64mb (the model takes one, in entries)')
    .option('--rate <n>', 'requests a second, for a log with no times or for the model (1000)', parse.positive)
    .addOption(forModel('--write-share <share>', 'of requests, writes', parse.share, MIX.edits))
    .addOption(forModel('--search-share <share>', 'of requests, neither pages nor writes', parse.share, MIX.searches))
    .addOption(forModel('--catalog <n>', 'products that get traffic', parse.positive, 12_500))
    .addOption(forModel('--skew <s>', 'Zipf exponent; 0 is uniform', parse.decimal, 1));
  withLogOptions(command).action((options) => show(options.log ? fromLog(options) : fromModel(options)));
}

function read<T>(flag: string, text: string | undefined, reader: (text: string) => T): T | undefined {
  try {
    return text === undefined ? undefined : reader(text);
  } catch (error) {
    throw error instanceof InvalidArgumentError ? new Failure(`${flag} "${text}" is invalid. ${error.message}`) : error;
  }
}

async function fromLog(options: WithLog & Limits): Promise<Report> {
  const wanted = { ttls: read('--ttl', options.ttl, ttls), sizes: read('--cache-size', options.cacheSize, sizes) };
  const { predictFrom } = await import('../../traffic/prediction.ts');
  const { describe } = await import('../../traffic/describe.ts');
  return usingLog(options, (trace) => {
    const progress = nowAndThen();
    return describe(predictFrom(trace, wanted, (done, pairs) => progress(() => `Replayed ${done} of ${pairs} pairs.`)));
  });
}

function fromModel({
  rate = 1000,
  ttl,
  cacheSize,
  writeShare,
  searchShare,
  catalog,
  skew,
  ...rest
}: ModelOptions): Report {
  if (Object.keys(rest).length > 0) throw new Failure('The options for reading a log need --log FILE.');
  if (writeShare + searchShare >= 1) throw new Failure('--write-share and --search-share leave no page reads.');
  if (skew > 5) throw new Failure('--skew must be from 0 to 5. Shops are near 1.');
  return predict({
    rate,
    writeShare,
    searchShare,
    catalog,
    skew,
    ttl: read('--ttl', ttl, parse.seconds) ?? CLAIM.ttlSeconds,
    cacheSize: read('--cache-size', cacheSize, parse.positive),
  });
}
