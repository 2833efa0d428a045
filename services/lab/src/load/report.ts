import { count, percent, type Report, table } from '../report.ts';
import type { K6Result } from './k6.ts';

interface Threshold {
  metric: string;
  rule: string;
  ok: boolean;
  value: number;
}

/** Each figure has one source: stale reads are the lab's judge's, and the rest are k6's. */
export function loadReport(scenario: string, result: K6Result): Report {
  const { metrics, value, seconds, judgedReads, staleReads, stopped } = result;
  // A threshold speaks of a whole run.
  const thresholds = stopped ? [] : thresholdsOf(result);
  const data = {
    scenario,
    seconds,
    requests: value('http_reqs', 'count'),
    rps: value('http_reqs', 'rate'),
    hitRate: metrics.cache_hits ? value('cache_hits', 'rate') : null,
    errors: value('http_req_failed', 'passes'),
    p99Ms: value('http_req_duration', 'p(99)'),
    judgedReads,
    staleReads,
    thresholds,
  };
  const figures = {
    seconds: seconds.toFixed(1),
    requests: count(data.requests),
    'per second': count(data.rps),
    'hit rate': data.hitRate === null ? '-' : percent(data.hitRate),
    p99: data.requests > 0 ? `${data.p99Ms.toFixed(1)} ms` : '-',
    errors: count(data.errors),
    'stale reads': judgedReads > 0 ? `${count(staleReads)} of ${count(judgedReads)}` : '-',
  };
  const blocks = [table(Object.keys(figures), [Object.values(figures)])];
  if (stopped) return { ok: false, data, blocks };

  const nameOf = ({ metric, rule }: Threshold): string => `${metric} ${rule}`;
  const measured = ({ value }: Threshold): string => value.toLocaleString('en-US', { maximumFractionDigits: 3 });
  const rows = thresholds.map((threshold) => [nameOf(threshold), measured(threshold), threshold.ok ? 'met' : 'MISSED']);
  const missed = thresholds.filter(({ ok }) => !ok).map(nameOf);
  return {
    ok: missed.length === 0,
    conclusion: missed.length === 0 ? `${scenario} passed.` : `${scenario} failed: it missed ${missed.join(' and ')}.`,
    data,
    blocks: [...blocks, table(['threshold', 'measured', ''], rows)],
  };
}

/** The highest rate that was served is a breaking point only if something then broke. */
export function withBreakingPoint(report: Report, { value, limit, stopped }: K6Result): Report {
  const peakRps = Math.round(value('served_rps', 'max'));
  const data = { ...report.data, peakRps, breakingPointRps: limit ? peakRps : null };
  if (stopped) return { ...report, data };
  const finding = limit
    ? `The breaking point is ${count(peakRps)} requests a second: past that, ${limit}.`
    : `It reached no breaking point: the ramp ended with ${count(peakRps)} requests a second served. A higher rate goes further.`;
  return { ...report, data, conclusion: `${report.conclusion} ${finding}` };
}

function thresholdsOf({ metrics, value, judgedReads, staleReads }: K6Result): Threshold[] {
  const ofK6 = Object.entries(metrics).flatMap(([metric, { thresholds = {} }]) =>
    Object.entries(thresholds).map(([rule, { ok }]) => ({
      metric,
      rule,
      ok,
      value: value(metric, rule.split(/[<>=]/)[0] as string),
    })),
  );
  const fresh = { metric: 'stale_reads', rule: 'count==0', ok: staleReads === 0, value: staleReads };
  return [...ofK6, ...(judgedReads > 0 ? [fresh] : [])].sort((a, b) => a.metric.localeCompare(b.metric));
}
