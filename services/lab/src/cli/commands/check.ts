import { type Command, InvalidArgumentError, Option } from 'commander';
import * as parse from '../../arguments.ts';
import type { CheckOptions } from '../../check/check.ts';
import { CHECK_FAULTS } from '../../check/fault-names.ts';
import * as parseUrl from '../../check/url/arguments.ts';
import { Failure } from '../../failure.ts';
import type { Report } from '../../report.ts';
import { runInLab } from '../lab-client.ts';
import { show } from '../program.ts';
import { runHere } from '../run-here.ts';

const OF_THE_SHOP = ['faults', 'only', 'operations', 'seed'];
const NEEDED = ['url', 'read', 'write', 'field', 'ids'] as const;

export function checkCommands(program: Command): void {
  const ownService = <T>(flags: string, help: string, read: (text: string, before: T) => T): Option =>
    new Option(flags, help).argParser(read).conflicts(OF_THE_SHOP).helpGroup('Your own service (needs no stack):');
  const urlOptions = [
    ownService('--url <url>', 'an instance; repeat it for each. Writes go through the first', parseUrl.urls),
    ownService('--read <route>', "such as 'GET /items/{id}'", parseUrl.readRoute),
    ownService('--write <route>', "such as 'PATCH /items/{id}'; also PUT or POST", parseUrl.writeRoute),
    ownService('--field <name>', 'a number or a string in the answer, such as price or stock.available', String),
    ownService('--ids <ids>', 'the only ids that are written to; their values are put back', parseUrl.ids),
    ownService('--header <header>', "such as 'Authorization: Bearer TOKEN'; may be repeated", parseUrl.headers),
    ownService('--body <json>', `the write's body, such as '{"item": {"price": {value}}}'`, String),
    ownService('--rate <n>', 'requests a second, in all (default: 50)', parse.positive),
    ownService('--allow-stale <time>', 'staleness that passes, such as 500ms (default: 0)', parseUrl.milliseconds),
  ];

  const command = program
    .command('check')
    .description('judge the shop against the four promises, or look for stale reads in your own service')
    .option('--seconds <n>', 'how long (default: 10; every fault runs at least once)', parse.seconds)
    .option('--faults', 'break each server in turn meanwhile')
    .option('--only <faults>', 'run just these faults, such as redis-slow,bulk-update', faultNames)
    .option('--operations <n>', 'go on until this many have been judged, such as 1m', parse.positive)
    .option('--seed <n>', 'fixes what each client does (default: 1)', parse.whole)
    .action((options: CheckOptions & parseUrl.UrlOptions) => {
      const isOwn = urlOptions.some((option) => option.attributeName() in options);
      return show(isOwn ? checkOwnService(options) : runInLab('check', options));
    });
  for (const option of urlOptions) command.addOption(option);
}

function faultNames(text: string): string[] {
  const names = parse.words(text);
  if (names.length > 0 && names.every((name) => (CHECK_FAULTS as readonly string[]).includes(name))) return names;
  throw new InvalidArgumentError(`Choose from ${CHECK_FAULTS.join(', ')}.`);
}

async function checkOwnService(options: parseUrl.UrlOptions): Promise<Report> {
  const missing = NEEDED.filter((name) => !options[name]).map((name) => `--${name}`);
  if (missing.length > 0)
    throw new Failure(`To check your own service, also give ${missing.join(', ')}. See "shelflife check --help".`);
  const { checkUrl } = await import('../../check/url/check.ts');
  // A closed terminal or a cancelled CI job puts the values back too.
  for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => process.emit('SIGINT'));
  // Headers, the body and a route's query may hold secrets, so they are not saved.
  const { url, field, ids, rate, seconds, allowStale } = options;
  const inputs = { url, field, ids, rate, seconds, allowStale };
  return runHere({ kind: 'check', name: 'check --url', inputs }, (run) => checkUrl(run, options));
}
