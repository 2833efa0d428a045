import { Agent, fetch } from 'undici';
import type { Query } from '../queries.ts';

/** For each legend, its points as [seconds since 1970, value]. A value that is not a number is null. */
export type Series = Record<string, [time: number, value: number | null][]>;

export interface Alert {
  name: string;
  /** What is wrong. */
  summary: string;
  /** What to do. */
  action: string;
}

type Labels = Record<string, string>;

/** Node's own `fetch` would go through any proxy that the user's shell names. */
const dispatcher = new Agent();

async function ask<T>(prometheus: string, path: string): Promise<T> {
  const response = await fetch(`${prometheus}/api/v1/${path}`, { dispatcher, signal: AbortSignal.timeout(2000) });
  const { error, data } = (await response.json()) as { error?: string; data: T };
  if (error) throw new Error(error);
  return data;
}

/** Runs a query over the last `seconds`, up to the last whole second. */
export async function queryRange(
  prometheus: string,
  { expr, legend }: Query,
  seconds: number,
  stepSeconds = 1,
): Promise<Series> {
  const end = Math.floor(Date.now() / 1000);
  const parameters = { query: expr, start: String(end - seconds), end: String(end), step: String(stepSeconds) };
  const { result } = await ask<{ result: { metric: Labels; values: [number, string][] }[] }>(
    prometheus,
    `query_range?${new URLSearchParams(parameters)}`,
  );
  return Object.fromEntries(
    result.map(({ metric, values }) => [
      legend.replace(/{{(\w+)}}/g, (_, label: string) => metric[label] ?? ''),
      values.map(([time, value]) => [time, Number.isFinite(Number(value)) ? Number(value) : null]),
    ]),
  );
}

export async function firingAlerts(prometheus: string): Promise<Alert[]> {
  type Alerts = { alerts: { state: string; labels: Labels; annotations: Labels }[] };
  return (await ask<Alerts>(prometheus, 'alerts')).alerts
    .filter(({ state }) => state === 'firing')
    .map(({ labels: { alertname: name = '' }, annotations: { summary = name, action = '' } }) => ({
      name,
      summary,
      action,
    }))
    .sort((a, b) => a.summary.localeCompare(b.summary));
}
