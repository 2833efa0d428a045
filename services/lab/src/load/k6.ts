import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { Failure } from '../failure.ts';
import { inPackage } from '../paths.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';
import { StalenessJudge } from '../staleness/judge.ts';
import { k6Env, k6Flags, shopEnv } from './k6-env.ts';

export interface K6Result {
  metrics: Record<string, { values: Record<string, number>; thresholds?: Record<string, { ok: boolean }> }>;
  /** One of a metric's values, such as `count`. k6 leaves out a metric that never happened, so that is 0. */
  value(metric: string, name: string): number;
  seconds: number;
  /** Every page that was read is compared with every virtual user's acknowledged writes. */
  judgedReads: number;
  staleReads: number;
  /** Why the script ended at a breaking point, if it did. */
  limit?: string;
  stopped: boolean;
}

interface Summary extends Pick<K6Result, 'metrics'> {
  state: { testRunDurationMs: number };
}

const EXIT = { passed: 0, crossedThreshold: 99 };

/** As `runK6UntilStopped`, for a caller that has no use for part of a run. */
export async function runK6(...parameters: Parameters<typeof runK6UntilStopped>): Promise<K6Result> {
  const [, run] = parameters;
  const result = await runK6UntilStopped(...parameters);
  run.signal.throwIfAborted();
  return result;
}

/**
 * Runs a script from `loadtest/`. `onMeasuring` is called when the script says that its warm-up is over.
 * On Stop it gives the figures so far, or throws if k6 has none yet.
 */
export async function runK6UntilStopped(
  stack: Stack,
  run: Run,
  script: string,
  settings: Record<string, string | number | undefined>,
  onMeasuring?: () => void,
): Promise<K6Result> {
  const env = Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, value?.toString()]));
  const flags = [...k6Flags(run.id), '--quiet', '--log-format=raw', '--summary-trend-stats=med,max,p(99)'];
  const k6 = execa(stack.k6, [...flags, inPackage('loadtest', `${script}.ts`)], {
    extendEnv: false,
    env: {
      ...k6Env(stack.topology),
      ...shopEnv(stack.topology, stack.settings.ADMIN_TOKEN),
      ...env,
      WITNESS: 'on',
      HOME: process.env.HOME,
      PATH: process.env.PATH,
    },
    buffer: { stdout: true, stderr: false },
    stdin: 'ignore',
    cancelSignal: run.signal,
    reject: false,
  });

  // The events are those of loadtest/lib/lab.ts.
  const judge = new StalenessJudge();
  let limit: string | undefined;
  let unjudged: string | undefined;
  let lastWords: string[] = [];
  createInterface({ input: k6.stderr }).on('line', (line) => {
    const [event, ...words] = line.split(' ');
    const numbers = words.map(Number) as [id: number, version: number, time: number];
    const whole = words.length === 3; // A killed k6 can leave half a line.
    if (event === '@read' && whole) run.audit(1, judge.read(...numbers) ? 1 : 0);
    else if (event === '@write' && whole) judge.write(...numbers);
    else if (event === '@measuring') onMeasuring?.();
    else if (event === '@progress') run.say(words.slice(1).join(' '), numbers[0]);
    else if (event === '@limit') limit ??= words.join(' ');
    else if (event === '@unjudged') unjudged ??= words.join(' ');
    else lastWords = [...lastWords.slice(-4), line];
  });

  const { exitCode, stdout, shortMessage, isCanceled: stopped, isForcefullyTerminated } = await k6;
  if (unjudged) throw new Failure(unjudged);
  const ended = stopped
    ? !isForcefullyTerminated
    : limit || exitCode === EXIT.passed || exitCode === EXIT.crossedThreshold;
  if (!ended || !stdout.trim()) {
    run.signal.throwIfAborted();
    throw new Failure(`k6 failed: ${lastWords.join('\n') || shortMessage}`);
  }
  const { metrics, state }: Summary = JSON.parse(stdout);
  return {
    metrics,
    value: (metric, name) => metrics[metric]?.values[name] ?? 0,
    seconds: state.testRunDurationMs / 1000,
    judgedReads: judge.reads,
    staleReads: judge.staleReads,
    limit,
    stopped,
  };
}
