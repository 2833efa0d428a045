import { setTimeout as sleep } from 'node:timers/promises';
import { runK6 } from '../load/k6.ts';
import { count, type Report, text } from '../report.ts';
import type { Offered, Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { Calibration, CannotKeepUp } from './calibrate.ts';
import { QUICK_TTL_SECONDS } from './example.ts';
import { cpuSeconds } from './meter.ts';

const BASELINE_SECONDS = 20;
const HOLD_SECONDS = 30 * 60;

/** Plays the quick example and holds its load. Once a presenter has set any switch, the demo sets no stage. */
export async function demo(stack: Stack, run: Run): Promise<Report> {
  const { switches: before } = await stack.switches();
  let cacheIsDue = true;

  try {
    await stack.set({ stage: 'baseline', ttlSeconds: QUICK_TTL_SECONDS });
    const seconds = BASELINE_SECONDS + HOLD_SECONDS;
    const [offered, ...caveat] = await chooseRate(stack, run, seconds);
    const label = [
      `Quick example: ${count(offered.rate)} requests/s and a ${QUICK_TTL_SECONDS} s TTL.`,
      ...caveat,
    ].join(' ');
    run.offer(offered);

    const load = runK6(stack, run, 'steady', { RATE: offered.rate, ACTIVE: offered.active, DURATION_SECONDS: seconds });
    load.catch(() => {}); // Reported where it is awaited.
    const presenterLeads = (): Promise<boolean> => run.switchesTouched().catch(() => false);
    run.say(`${label} The cache comes on in a moment.`, BASELINE_SECONDS);
    for (let left = BASELINE_SECONDS; left > 0 && !(await presenterLeads()); left--)
      await Promise.race([load, sleep(1000)]);
    if (!(await presenterLeads())) await stack.set({ stage: 'cached' }).catch(() => {});
    cacheIsDue = false;
    run.say(label, HOLD_SECONDS);
    await load;
    return { ok: true, data: {}, blocks: [text('The demo has ended.')] };
  } finally {
    const { switches } = await stack.switches();
    const ttlSeconds = switches.ttlSeconds === QUICK_TTL_SECONDS ? before.ttlSeconds : switches.ttlSeconds;
    const stageIsOurs = cacheIsDue && !(await run.switchesTouched());
    await stack.set({ ...(stageIsOurs && before), ttlSeconds });
  }
}

/** The demo plays even where the rate cannot be calibrated, and then says why. */
async function chooseRate(stack: Stack, run: Run, seconds: number): Promise<[Offered, caveat?: string]> {
  const calibration = new Calibration(stack, run, QUICK_TTL_SECONDS);
  if ((await cpuSeconds(stack.primary)) === null) {
    const caveat = 'The rate is fixed: this system cannot measure database load, which takes Linux or Docker.';
    return [await calibration.guess(), caveat];
  }
  try {
    return [await calibration.find(seconds)];
  } catch (error) {
    if (!(error instanceof CannotKeepUp)) throw error;
    return [await calibration.at(error.managed / 2), error.message];
  }
}
