import type { Query } from '../queries.ts';

/** For each legend, its points as [seconds since 1970, value]. A value that is not a number is null. */
export type Series = Record<string, [time: number, value: number | null][]>;

interface Matrix {
  error?: string;
  data: { result: { metric: Record<string, string>; values: [number, string][] }[] };
}

/** Runs a query over the last `seconds`, up to the last whole second. */
export async function queryRange(prometheus: string, { expr, legend }: Query, seconds: number): Promise<Series> {
  const end = Math.floor(Date.now() / 1000);
  const parameters = new URLSearchParams({ query: expr, start: String(end - seconds), end: String(end), step: '1' });
  const response = await fetch(`${prometheus}/api/v1/query_range?${parameters}`, { signal: AbortSignal.timeout(2000) });
  const { error, data } = (await response.json()) as Matrix;
  if (error) throw new Error(error);
  return Object.fromEntries(
    data.result.map(({ metric, values }) => [
      legend.replace(/{{(\w+)}}/g, (_, label: string) => metric[label] ?? ''),
      values.map(([time, value]) => [time, Number.isFinite(Number(value)) ? Number(value) : null]),
    ]),
  );
}
