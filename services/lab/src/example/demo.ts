import { setTimeout as sleep } from 'node:timers/promises';
import { runK6 } from '../load/k6.ts';
import { count, type Report, text } from '../report.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { Calibration } from './calibrate.ts';
import { QUICK_TTL_SECONDS } from './example.ts';

const BASELINE_SECONDS = 20;
const HOLD_SECONDS = 30 * 60;

/** Plays the quick example and holds its load. A presenter may flip switches meanwhile, and those stay as set. */
export async function demo(stack: Stack, run: Run): Promise<Report> {
  const { switches: before } = await stack.switches();
  let stageIsOurs = true;

  try {
    await stack.set({ stage: 'baseline', ttlSeconds: QUICK_TTL_SECONDS });
    const offered = await new Calibration(stack, run, QUICK_TTL_SECONDS).find(BASELINE_SECONDS + HOLD_SECONDS);
    const label = `Quick example: ${count(offered.rate)} requests/s and a ${QUICK_TTL_SECONDS} s TTL`;
    run.offer(offered);
    run.say(`${label}. The cache comes on in a moment.`, BASELINE_SECONDS);

    const seconds = BASELINE_SECONDS + HOLD_SECONDS;
    const load = runK6(stack, run, 'steady', { RATE: offered.rate, ACTIVE: offered.active, DURATION_SECONDS: seconds });
    await Promise.race([load, sleep(BASELINE_SECONDS * 1000, undefined, { ref: false })]);
    if ((await stack.switches().catch(() => undefined))?.stage === 'baseline')
      await stack.set({ stage: 'cached' }).catch(() => {});
    stageIsOurs = false;
    run.say(`${label}.`, HOLD_SECONDS);
    await load;
    return { ok: true, data: {}, blocks: [text('The demo has ended.')] };
  } finally {
    const { stage, switches } = await stack.switches();
    const ttlSeconds = switches.ttlSeconds === QUICK_TTL_SECONDS ? before.ttlSeconds : switches.ttlSeconds;
    await stack.set({ ...(stageIsOurs && stage === 'baseline' && before), ttlSeconds });
  }
}
