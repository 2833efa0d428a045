import { activeProducts } from '../../../../loadtest/lib/model.ts';
import { count, percent, type Report, table, text, toneOf } from '../report.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { runK6 } from './k6.ts';
import { SCENARIOS, type ScenarioName } from './scenarios.ts';

export interface LoadOptions {
  scenario: ScenarioName;
  rate?: number;
  seconds?: number;
}

export async function load(stack: Stack, run: Run, options: LoadOptions): Promise<Report> {
  const { scenario, rate = SCENARIOS[scenario].rate, seconds = SCENARIOS[scenario].seconds } = options;
  const active = activeProducts(rate, (await stack.switches()).switches.ttlSeconds, await stack.catalogSize());
  if (SCENARIOS[scenario].mix) run.offer({ rate, active });
  run.say(`k6 is running ${scenario} at rate ${count(rate)}. ${SCENARIOS[scenario].about}`, seconds);

  const { metrics, value, staleReads } = await runK6(stack, run, scenario, {
    RATE: rate,
    DURATION_SECONDS: seconds,
    ACTIVE: active,
  });
  const thresholds = Object.entries(metrics).flatMap(([metric, { thresholds = {}, values }]) =>
    Object.entries(thresholds).map(([rule, { ok }]) => ({
      metric,
      rule,
      ok,
      value: values[rule.split(/[<>=]/)[0] as string],
    })),
  );
  const data = {
    scenario,
    requests: value('http_reqs', 'count'),
    rps: value('http_reqs', 'rate'),
    hitRate: metrics.cache_hits ? value('cache_hits', 'rate') : null,
    errors: value('http_req_failed', 'passes'),
    p99Ms: value('http_req_duration', 'p(99)'),
    staleReads,
    thresholds,
  };
  const ok = staleReads === 0 && thresholds.every((threshold) => threshold.ok);
  const hitRate = data.hitRate === null ? '-' : percent(data.hitRate);
  const blocks = [
    table(
      ['requests', 'per second', 'hit rate', 'p99', 'errors', 'stale reads'],
      [
        [
          count(data.requests),
          count(data.rps),
          hitRate,
          `${data.p99Ms.toFixed(1)} ms`,
          count(data.errors),
          count(staleReads),
        ],
      ],
    ),
    table(
      ['threshold', 'measured', ''],
      thresholds.map((t) => [`${t.metric} ${t.rule}`, String(Number(t.value?.toFixed(3))), t.ok ? 'met' : 'MISSED']),
    ),
    text(`${scenario} ${ok ? 'passed' : 'failed'}.`, toneOf(ok)),
  ];
  return { ok, data, blocks };
}
