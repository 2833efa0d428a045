import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault } from '../faults/fault.ts';
import { FAULTS } from '../faults/faults.ts';
import { count, type Report, table, text, toneOf } from '../report.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import type { ProductHistory } from './history.ts';
import { judge, type ViolationKind } from './judge.ts';
import { OWNER, Recorder, type Tally } from './recorder.ts';
import { timelineOf } from './timeline.ts';
import { startTraffic, type Traffic } from './traffic.ts';

export interface CheckOptions {
  faults?: boolean;
  seconds?: number;
  seed?: number;
}

/** Longer than a lease, a lock, and the time that an edit in SQL has to show. */
const HOLD_MS = 1500;
/** Long enough to see what a server does when it comes back. */
const RECOVER_MS = 800;
const TIMELINES_SHOWN = 3;

interface Outcome {
  tallies: Map<string, Tally>;
  notRun: Record<string, string>;
}

/** Records a history on products of its own, with or without faults, and judges it. */
export async function check(
  stack: Stack,
  run: Run,
  { faults = false, seconds = 10, seed = 1 }: CheckOptions,
): Promise<Report> {
  const { stage } = await stack.switches();
  const recorder = new Recorder(stack);
  try {
    const traffic = await startTraffic(recorder, seed);
    let outcome: Outcome = { tallies: new Map(), notRun: {} };
    try {
      run.say(`Reading and writing through ${stack.instances.length} instances at stage ${stage}.`, seconds);
      if (faults) outcome = await injectFaults(stack, run, recorder, traffic, seconds);
      else await sleep(seconds * 1000, undefined, { signal: run.signal });
    } finally {
      await traffic.stop();
    }
    return report(await recorder.histories(), outcome, { stage, seed });
  } finally {
    await until('the check to remove its products', () => stack.removeProducts(OWNER).then(() => true));
  }
}

/** Every fault that this stack can have, in rounds, until the time is up. The first round always finishes. */
async function injectFaults(
  stack: Stack,
  run: Run,
  recorder: Recorder,
  traffic: Traffic,
  seconds: number,
): Promise<Outcome> {
  const all: [string, Fault][] = [
    ...Object.entries(FAULTS),
    ['sql-edits', { start: async () => traffic.addSqlEdits() }],
  ];
  const possible = all.filter(([, fault]) => !fault.obstacle?.(stack));
  const notRun = Object.fromEntries(
    all.flatMap(([name, fault]) => [fault.obstacle?.(stack)].flatMap((why) => (why ? [[name, why]] : []))),
  );
  const tallies = new Map<string, Tally>();
  const endsAt = performance.now() + seconds * 1000;

  for (let n = 0; n < possible.length || performance.now() < endsAt; n++) {
    const [name, fault] = possible[n % possible.length] as [string, Fault];
    const msLeft = Math.max(endsAt - performance.now(), (possible.length - n) * (HOLD_MS + RECOVER_MS + 500));
    run.say(`Fault: ${name}.`, msLeft / 1000);
    recorder.tally = tallies.get(name) ?? { requests: 0, failed: 0, slowestMs: 0 };
    tallies.set(name, recorder.tally);
    const undo = await fault.start(stack);
    await sleep(HOLD_MS, undefined, { signal: run.signal }).finally(undo);
    await sleep(RECOVER_MS, undefined, { signal: run.signal });
  }
  return { tallies, notRun };
}

function report(
  histories: ProductHistory[],
  { tallies, notRun }: Outcome,
  setting: { stage: string; seed: number },
): Report {
  const violations = histories.flatMap(judge);
  const found = (kind: ViolationKind): number => violations.filter((violation) => violation.kind === kind).length;
  const counts = {
    reads: histories.reduce((sum, { reads }) => sum + reads.length, 0),
    writes: histories.reduce(
      (sum, { writes }) => sum + writes.filter(({ outcome }) => outcome !== 'unknown').length,
      0,
    ),
    staleReads: found('staleReads'),
    tornPages: found('tornPages'),
    lostWrites: found('lostWrites'),
    oversold: found('oversold'),
  };
  const ok = violations.length === 0 && counts.reads > 0;
  const faultRows = [
    ...[...tallies].map(([name, { requests, failed, slowestMs }]) => [
      name,
      count(requests),
      count(failed),
      `${count(slowestMs)} ms`,
    ]),
    ...Object.entries(notRun).map(([name, why]) => [name, `not run: ${why}`, '', '']),
  ];
  const operations = `${count(counts.reads + counts.writes)} operations at stage ${setting.stage}, seed ${setting.seed}`;

  return {
    ok,
    data: {
      ...counts,
      faults: [...tallies.keys()],
      faultsNotRun: notRun,
      availability: Object.fromEntries(tallies),
      ...setting,
    },
    blocks: [
      ...violations.slice(0, TIMELINES_SHOWN).map(timelineOf),
      ...(faultRows.length > 0
        ? [
            table(
              ['fault', 'requests', 'failed', 'slowest'],
              faultRows,
              'Requests go straight to each instance, so those to a dead one fail',
            ),
          ]
        : []),
      table(
        ['reads', 'writes', 'stale reads', 'torn pages', 'lost or doubled writes', 'oversold'],
        [Object.values(counts).map(count)],
      ),
      text(
        ok ? `PASS: no violation in ${operations}.` : `FAIL: ${count(violations.length)} violations in ${operations}.`,
        toneOf(ok),
      ),
    ],
  };
}
