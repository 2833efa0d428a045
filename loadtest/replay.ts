// The pattern of a user's own log. `shelflife load replay --log FILE` writes the plan that this script plays.
import { sleep } from 'k6';
import { SharedArray } from 'k6/data';
import execution from 'k6/execution';
import type { Options } from 'k6/options';
import { tell } from './lib/lab.ts';
import { CORRECT, editPrice, numberFromEnv, readPage } from './lib/shop.ts';

export { handleSummary } from './lib/summary.ts';

/** One virtual user's requests: each has its place in the whole log, and a product's id, negative for an edit. */
type Lane = [place: number, id: number][];

if (!__ENV.PLAN) throw new Error('Run this one with "shelflife load replay --log FILE".');
const lanes = new SharedArray('lanes', (): Lane[] => JSON.parse(open(__ENV.PLAN as string)));
const rate = numberFromEnv('RATE', 500);
const seconds = numberFromEnv('DURATION_SECONDS', 60);

export const options: Options = {
  discardResponseBodies: true,
  scenarios: { replay: { executor: 'per-vu-iterations', vus: lanes.length, maxDuration: `${3 * seconds + 60}s` } },
  thresholds: { ...CORRECT, iterations: [`count==${lanes.length}`] },
};

export default function (): void {
  const lane = execution.vu.idInTest - 1;
  const { startTime } = execution.scenario;
  if (lane === 0) tell('measuring');
  for (const [place, id] of lanes[lane] as Lane) {
    const earlyMs = startTime + (place * 1000) / rate - Date.now();
    if (earlyMs > 0) sleep(earlyMs / 1000);
    if (id > 0) readPage(id);
    else editPrice(-id);
  }
}
