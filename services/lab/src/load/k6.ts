import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { Failure } from '../failure.ts';
import { inPackage } from '../paths.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { k6Env } from './k6-env.ts';
import { Witness } from './witness.ts';

export interface K6Result {
  metrics: Record<string, { values: Record<string, number>; thresholds?: Record<string, { ok: boolean }> }>;
  /** One of a metric's values, such as `count`. k6 leaves out a metric that never happened, so that is 0. */
  value(metric: string, name: string): number;
  /** Out of every read, compared with every virtual user's acknowledged writes. */
  staleReads: number;
}

/** k6's exit codes for a run that finished: passed, crossed a threshold, or was ended by its script. */
const FINISHED = [0, 99, 108];

/** Runs a script from `loadtest/`. `onMeasuring` is called when the script says that its warm-up is over. */
export async function runK6(
  stack: Stack,
  run: Run,
  script: string,
  settings: Record<string, string | number | undefined>,
  onMeasuring?: () => void,
): Promise<K6Result> {
  const env = Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, value?.toString()]));
  const k6 = execa(
    stack.k6,
    [
      'run',
      '--quiet',
      '--log-format=raw',
      '--address=127.0.0.1:0',
      '--summary-trend-stats=med,max,p(99)',
      inPackage('loadtest', `${script}.ts`),
    ],
    {
      extendEnv: false,
      env: {
        ...k6Env(stack.topology, stack.settings.ADMIN_TOKEN),
        ...env,
        WITNESS: 'on',
        HOME: process.env.HOME,
        PATH: process.env.PATH,
      },
      buffer: { stdout: true, stderr: false },
      stdin: 'ignore',
      cancelSignal: run.signal,
      reject: false,
    },
  );

  const witness = new Witness();
  let lastWords: string[] = [];
  createInterface({ input: k6.stderr }).on('line', (line) => {
    const [word, ...rest] = line.split(' ');
    const numbers = rest.map(Number) as [id: number, version: number, time: number];
    if (word === '@read') run.audit(1, Number(witness.read(...numbers)));
    else if (word === '@write') witness.write(...numbers);
    else if (word === '@measuring') onMeasuring?.();
    else lastWords = [...lastWords.slice(-4), line];
  });

  const { exitCode = -1, stdout, shortMessage } = await k6;
  run.signal.throwIfAborted();
  if (!FINISHED.includes(exitCode) || !stdout.trim())
    throw new Failure(`k6 failed: ${lastWords.join('\n') || shortMessage}`);
  const { metrics }: Pick<K6Result, 'metrics'> = JSON.parse(stdout);
  return { metrics, value: (metric, name) => metrics[metric]?.values[name] ?? 0, staleReads: witness.staleReads };
}
