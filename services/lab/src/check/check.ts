import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../failure.ts';
import type { Fault } from '../faults/fault.ts';
import { count, type Report } from '../report.ts';
import { type Run, unlessStopped } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { CHECK_FAULTS, type CheckFault } from './fault-names.ts';
import type { Tracked } from './ledger.ts';
import { FAULT_SECONDS, faultsFor, Phases } from './phases.ts';
import { OWNER, Recorder } from './recorder.ts';
import { report } from './report.ts';
import { stockShelf } from './shelf.ts';
import { finalProducts, removeLabels } from './sql.ts';
import { startTraffic } from './traffic.ts';

export interface CheckOptions {
  faults?: boolean;
  /** These faults, and no others. */
  only?: CheckFault[];
  seconds?: number;
  /** Goes on past `seconds` until this many have been judged. */
  operations?: number;
  seed?: number;
}

export const MOST_SECONDS = 3600;
/** Time for a change in SQL to fall due, and to be looked for. */
const CALM_MS = 2000;

/** Records a history on products of its own, with or without faults, and judges it against the four promises. */
export async function check(stack: Stack, run: Run, options: CheckOptions): Promise<Report> {
  const { faults = false, only, seconds = 10, operations = 0, seed = 1 } = options;
  const { stage } = await stack.switches();
  const recorder = new Recorder(stack);
  const { ledger } = recorder;
  const phases = new Phases(stack, recorder);
  const notRun: Record<string, string> = {};
  const doubts: string[] = [];

  try {
    const shelf = await stockShelf(stack, recorder);
    const traffic = await startTraffic(recorder, shelf, seed);
    const startedAt = performance.now();
    const judged = (): number => ledger.counts.reads + ledger.counts.writes;
    function secondsLeft(): number {
      const spent = (performance.now() - startedAt) / 1000;
      const forOperations = judged() < operations ? spent * (operations / Math.max(judged(), 1) - 1) : 0;
      return Math.min(Math.max(seconds - spent, forOperations), MOST_SECONDS - spent);
    }

    const all = faultsFor(shelf, traffic);
    const wanted = CHECK_FAULTS.filter((name) => only?.includes(name) ?? faults);
    for (const name of wanted) {
      const obstacle = all[name].obstacle?.(stack);
      if (obstacle) notRun[name] = obstacle;
    }
    const possible = wanted.filter((name) => !notRun[name]);
    if (only) doubts.push(...Object.entries(notRun).map(([name, why]) => `${name} ${why}.`));

    /** The faults in rounds, until the time is up. The first round always finishes. */
    async function play(): Promise<void> {
      phases.enter('no fault');
      run.say(`Reading and writing through ${stack.instances.length} instances at stage ${stage}.`, seconds);
      await sleep(CALM_MS, undefined, { signal: run.signal });
      for (let n = 0; n < possible.length || secondsLeft() > 0; n++) {
        const name = possible[n % possible.length];
        if (!name) await sleep(100, undefined, { signal: run.signal });
        else await suffer(name, all[name], Math.max(secondsLeft(), (possible.length - n) * FAULT_SECONDS));
      }
      if (judged() < operations) doubts.push(`Only ${count(judged())} operations were done in ${MOST_SECONDS} s.`);
    }

    async function suffer(name: CheckFault, fault: Fault, left: number): Promise<void> {
      run.say(`Fault: ${name}.`, left);
      await phases.suffer(name, fault, shelf.edited[0] as Tracked, run.signal).catch((cause) => {
        const reason = [cause, cause.cause].flatMap((error) => error?.message ?? []).join(' ');
        throw new Failure(`${name} could not be started and undone: ${reason}`, { cause });
      });
    }

    await unlessStopped(run, play()).catch((error) => doubts.push(error.message));
    await traffic.stop();
    const ids = ledger.products.map(({ id }) => id);
    ledger.close(await until('the primary', () => finalProducts(stack, ids)));
    return report({ ledger, costs: phases.costs, doubts, notRun, stage, seed });
  } finally {
    await until('the check to remove its products', () => removeOwn(stack).then(() => true));
  }
}

async function removeOwn(stack: Stack): Promise<void> {
  await stack.removeProducts(OWNER);
  await removeLabels(stack);
}
