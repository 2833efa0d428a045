import { existsSync } from 'node:fs';
import { mkdtempDisposable, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { count, type Report, table } from '../report.ts';

type Figures = Pick<Report, 'data' | 'blocks'>;

/** Runs `k6` with a flag that exports its summary, whatever the script does with its own, and reads the main figures. */
export async function withFigures<T>(k6: (flag: string) => Promise<T>): Promise<[T, Figures]> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'shelflife-k6-'));
  const file = join(folder.path, 'summary.json');
  const result = await k6(`--summary-export=${file}`);
  return [result, figuresOf(existsSync(file) ? JSON.parse(await readFile(file, 'utf8')).metrics : {})];
}

function figuresOf(metrics: Partial<Record<string, Partial<Record<string, number>>>>): Figures {
  const { count: requests, rate: rps = 0 } = metrics.http_reqs ?? {};
  if (!requests) return { data: { requests: 0 }, blocks: [] };
  const errors = metrics.http_req_failed?.passes ?? 0;
  // k6 works out only the percentiles that the script asks for. This is one of its defaults.
  const p95Ms = metrics.http_req_duration?.['p(95)'] ?? null;
  const row = [count(requests), count(rps), p95Ms === null ? '-' : `${p95Ms.toFixed(1)} ms`, count(errors)];
  return {
    data: { requests, rps, p95Ms, errors },
    blocks: [table(['requests', 'per second', 'p95', 'errors'], [row])],
  };
}
