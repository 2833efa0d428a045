import type { Command } from 'commander';
import * as parse from '../../arguments.ts';
import { Failure } from '../../failure.ts';
import { count, type Report } from '../../report.ts';
import { requireStack, runInLab } from '../lab-client.ts';
import { logOption, usingLog, type WithLog, withLogOptions } from '../log-options.ts';
import { say } from '../print.ts';
import { show } from '../program.ts';

const RATE = 500;

export function replayCommand(load: Command): void {
  const command = load
    .command('replay')
    .description("send the pattern of your own log to the shop, and compare its hit rate with the log's prediction")
    .addOption(logOption().makeOptionMandatory())
    .option('--rate <n>', `requests a second (default: ${RATE})`, parse.positive)
    .option('--seconds <n>', 'stop after this long (default: at the end of the log)', parse.seconds);
  // `load` has a --rate and a --seconds too, and takes them first.
  withLogOptions(command).action(() => show(replay(command.optsWithGlobals())));
}

async function replay({ rate = RATE, seconds = 86_400, ...options }: WithLog & { seconds?: number }): Promise<Report> {
  await requireStack();
  const { MAX_REQUESTS, planOf } = await import('../../traffic/replay/plan.ts');
  const { remarkBlocks } = await import('../../traffic/describe.ts');
  const { requests, whole, remarks } = await usingLog(options, (trace) => ({
    ...planOf(trace, Math.min(rate * seconds, MAX_REQUESTS)),
    remarks: trace.remarks,
  }));
  if (!whole) say(`Playing only the first ${count(requests.length)} requests of the log.`);
  if (!requests.some((page) => page > 0)) throw new Failure('That part of the log has no reads. Give more --seconds.');
  const report = await runInLab('replay', { requests, rate });
  return { ...report, data: { ...report.data, remarks }, blocks: [...remarkBlocks(remarks), ...report.blocks] };
}
