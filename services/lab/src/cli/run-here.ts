import type { Report } from '../report.ts';
import { newRunId } from '../run/id.ts';
import type { BareRun } from '../run/run.ts';
import { withLabTurn } from './lab-client.ts';
import { say } from './print.ts';

export interface OwnRun {
  kind: 'load' | 'check' | 'bench';
  name: string;
  /** Anyone who can open the console can read these, so they hold no secret. */
  inputs: Record<string, unknown>;
  /** Set for a run that uses the stack or the whole machine. It takes the lab's turn, which ends the run before. */
  turn?: { needsQuiet: boolean };
}

/** Runs `work` in this process. */
export function runHere({ name, turn }: OwnRun, work: (run: BareRun) => Promise<Report>): Promise<Report> {
  const start = (signal: AbortSignal): Promise<Report> => work({ id: newRunId(), signal, say: (line) => say(line) });
  return turn ? withLabTurn(name, turn.needsQuiet, start) : start(new AbortController().signal);
}
