// What `predict --log` and `load replay` share.
import { type Command, Option } from 'commander';
import { Failure } from '../failure.ts';
import { count } from '../report.ts';
import { FORMATS, type LogOptions, pattern } from '../traffic/options.ts';
import type { Trace } from '../traffic/trace.ts';
import { say } from './print.ts';

const PROGRESS_MS = 2000;

export interface WithLog extends LogOptions {
  log: string[];
}

export const logOption = (): Option =>
  new Option('--log <files...>', 'access logs, plain or gzip, in any order; - is stdin');

export function withLogOptions(command: Command): Command {
  return command
    .optionsGroup('Reading a log:')
    .option('--key <regex>', 'only requests whose path matches; its group names the object', pattern)
    .addOption(new Option('--format <name>', 'if it is not recognised').choices(FORMATS))
    .option('--url-field <name>', 'the column or JSON field, such as req.url, with the URL or key')
    .option('--method-field <name>', 'likewise for the method')
    .option('--status-field <name>', 'likewise for the status')
    .option('--bytes-field <name>', 'likewise for the size of the response')
    .option('--time-field <name>', 'likewise for the time')
    .option('--time-format <format>', "s, ms, us, ns, or a pattern such as 'dd/MM/yyyy HH:mm:ss'");
}

/** Says what it is given, but only every few seconds, so short work says nothing. */
export function nowAndThen(): (line: () => string) => void {
  let saidAt = performance.now();
  return (line) => {
    if (performance.now() - saidAt < PROGRESS_MS) return;
    saidAt = performance.now();
    say(line());
  };
}

/** Reads the log with progress on stderr, and lends it to `use`. */
export async function usingLog<T>(options: WithLog, use: (trace: Trace) => T): Promise<T> {
  const files = [...new Set(options.log)];
  if (files.includes('-') && process.stdin.isTTY) throw new Failure('--log - reads stdin: pipe a log into it.');
  const { readLog } = await import('../traffic/log/read.ts');
  const progress = nowAndThen();
  const trace = await readLog(files, options, (lines) => progress(() => `Read ${count(lines)} lines.`));
  try {
    return use(trace);
  } finally {
    trace.close();
  }
}
