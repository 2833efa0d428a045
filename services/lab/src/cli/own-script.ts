import { access, constants } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { execa } from 'execa';
import { Failure } from '../failure.ts';
import { withFigures } from '../load/exported-summary.ts';
import { k6Env, k6Flags, otherTarget, shopEnv } from '../load/k6-env.ts';
import { SCENARIO_NAMES } from '../load/scenarios.ts';
import type { Report } from '../report.ts';
import { requireStack } from './lab-client.ts';
import { runHere } from './run-here.ts';

/** Ctrl-C reaches k6 too, and a second signal would make it leave without its summary. So it first has time to end. */
function afterGrace(stop: AbortSignal): AbortSignal {
  const later = new AbortController();
  stop.addEventListener('abort', () => setTimeout(() => later.abort(), 2000).unref());
  return stop.aborted ? stop : later.signal;
}

/** Runs the user's own k6 script, as the user and in their environment, with k6's output on the terminal. */
export async function runOwnScript(
  file: string,
  { rate, seconds, json }: { rate?: number; seconds?: number; json?: boolean },
): Promise<Report> {
  const script = resolve(file);
  await access(script, constants.R_OK).catch(({ code }: NodeJS.ErrnoException) => {
    if (code === 'EACCES')
      throw new Failure(`"${file}" cannot be read by this user. Run chmod a+rX on it and its folder.`);
    throw new Failure(`"${file}" is neither a file nor a scenario. The scenarios are ${SCENARIO_NAMES.join(', ')}.`);
  });
  const { topology, k6, adminToken } = await requireStack();
  const elsewhere = otherTarget(topology, process.env);
  const env = {
    ...k6Env(topology),
    ...(!elsewhere && shopEnv(topology, adminToken)),
    ...(rate && { RATE: String(rate) }),
    ...(seconds && { DURATION_SECONDS: String(seconds) }),
  };
  // Without any password, since the run is saved.
  const target = elsewhere ? URL.parse(elsewhere)?.origin : topology.gateway;
  if (!target?.startsWith('http')) throw new Failure('BASE_URL must start with http:// or https://.');

  const name = `load ${basename(script).slice(0, 100)}`;
  const inputs = { script, target, rate, seconds };
  return runHere({ kind: 'load', name, inputs, turn: { needsQuiet: false } }, async (run) => {
    const cancelSignal = afterGrace(run.signal);
    run.say(`k6 is running ${basename(script)}, with BASE_URL at ${target}.`, seconds);
    const [{ exitCode, signal }, { data, blocks }] = await withFigures((flag) =>
      execa(k6, [...k6Flags(run.id), flag, script], {
        env,
        stdio: ['ignore', json ? 2 : 1, 2],
        cancelSignal,
        reject: false,
      }),
    );
    const ok = exitCode === 0;
    const failure = exitCode === 99 ? 'crossed a threshold' : `failed: k6 exited with ${exitCode ?? signal}`;
    const conclusion = `${file} ${ok ? 'passed' : failure}, with BASE_URL at ${target}.`;
    return { ok, conclusion, data: { script, target, exitCode, ...data }, blocks };
  });
}
