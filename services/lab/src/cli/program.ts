import { Command } from 'commander';
import { type Report, text } from '../report.ts';
import { plain } from './plain.ts';
import { print } from './print.ts';

export const program = new Command('shelflife')
  .description('A cached product-page API that never serves old data, and a lab that measures it.')
  .option('--json', 'print one JSON object; progress goes to stderr')
  .configureOutput({ outputError: (message, write) => write(plain(message)) })
  .exitOverride(({ exitCode, message }) => {
    if (exitCode !== 0) printFailure(message);
  })
  .configureHelp({ showGlobalOptions: true });

export const wantsJson = (): boolean => program.opts().json === true;

/** With --json, a command that could not finish still prints its one object. */
export function printFailure(error: string): void {
  if (wantsJson()) print({ ok: false, data: { error }, blocks: [] }, true);
}

export const show = async (report: Report | Promise<Report>): Promise<void> => print(await report, wantsJson());
export const done = (data: object, words: string): Promise<void> => show({ ok: true, data, blocks: [text(words)] });
