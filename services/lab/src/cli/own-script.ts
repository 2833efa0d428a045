import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { execa } from 'execa';
import { Failure } from '../failure.ts';
import { k6Env } from '../load/k6-env.ts';
import { SCENARIO_NAMES } from '../load/scenarios.ts';
import { type Report, text, toneOf } from '../report.ts';
import { requireStack, withLabTurn } from './lab-client.ts';

/** Runs the user's own k6 script, as the user, with k6's output on the terminal. */
export async function runOwnScript(
  file: string,
  options: { rate?: number; seconds?: number; json?: boolean },
): Promise<Report> {
  const script = resolve(file);
  if (!existsSync(script))
    throw new Failure(`"${file}" is neither a file nor a scenario. The scenarios are ${SCENARIO_NAMES.join(', ')}.`);
  const { topology, k6, adminToken } = await requireStack();

  return withLabTurn(`load ${basename(script).slice(0, 100)}`, false, async (stopped) => {
    const { exitCode } = await execa(k6, ['run', '--address=127.0.0.1:0', script], {
      env: {
        ...k6Env(topology, adminToken),
        RATE: options.rate?.toString(),
        DURATION_SECONDS: options.seconds?.toString(),
      },
      stdio: ['ignore', options.json ? 2 : 1, 2],
      cancelSignal: stopped,
      reject: false,
    });
    stopped.throwIfAborted();
    const ok = exitCode === 0;
    const failure = exitCode === 99 ? 'crossed a threshold' : `failed: k6 exited with ${exitCode}`;
    return { ok, data: { script, exitCode }, blocks: [text(`${file} ${ok ? 'passed' : failure}.`, toneOf(ok))] };
  });
}
