import { activeProducts } from '../../../../loadtest/lib/model.ts';
import { count, type Report } from '../report.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { runK6UntilStopped } from './k6.ts';
import { loadReport, withBreakingPoint } from './report.ts';
import { SCENARIOS, type ScenarioName } from './scenarios.ts';

export interface LoadOptions {
  scenario: ScenarioName;
  rate?: number;
  seconds?: number;
}

export async function load(stack: Stack, run: Run, { scenario, ...chosen }: LoadOptions): Promise<Report> {
  const { about, rateIs, mostRate, mix, ...usual } = SCENARIOS[scenario];
  const rate = Math.min(chosen.rate ?? usual.rate, mostRate ?? Infinity);
  const seconds = usual.seconds && (chosen.seconds ?? usual.seconds);
  const active = activeProducts(rate, (await stack.switches()).switches.ttlSeconds, await stack.catalogSize());
  if (mix) run.offer({ rate, active });
  run.say(`k6 is running ${scenario}, with ${count(rate)} ${rateIs}. ${about}`, seconds);

  const settings = { RATE: rate, DURATION_SECONDS: seconds, ACTIVE: active };
  const result = await runK6UntilStopped(stack, run, scenario, settings);
  const report = loadReport(scenario, result);
  return scenario === 'stress' ? withBreakingPoint(report, result) : report;
}
