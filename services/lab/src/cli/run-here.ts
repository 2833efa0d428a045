// A run in the command line's own process. The lab, if there is one, shows it, can stop it, and saves it.
import { Failure } from '../failure.ts';
import type { Report } from '../report.ts';
import { type Cut, ending, STOPPED } from '../run/ending.ts';
import { newRunId } from '../run/id.ts';
import type { BareRun } from '../run/run.ts';
import { onInterrupt } from './interrupt.ts';
import { callLab, findStack, runEvents, saySaved } from './lab-client.ts';
import { progressPrinter, say } from './print.ts';

export interface OwnRun {
  kind: 'load' | 'check' | 'bench';
  /** It is saved with `kind` in front, if it does not begin with that. */
  name: string;
  /** Anyone who can open the console can read these, so they hold no secret. */
  inputs: Record<string, unknown>;
  /** Set for a run that uses the stack or the whole machine. It takes the lab's turn, which ends the run before. */
  turn?: { needsQuiet: boolean };
}

/** A run that needs no turn goes on unsaved if the lab takes longer than this. */
const PATIENCE_MS = 5000;
const SAVE_MS = 30_000;

export async function runHere(own: OwnRun, work: (run: BareRun) => Promise<Report>): Promise<Report> {
  const [stopped, hungUp] = [new AbortController(), new AbortController()];
  let cut: Cut | undefined;
  function stop(reason: string): void {
    cut ??= { outcome: 'stopped', reason };
    stopped.abort(new Failure(cut.reason));
  }
  const unsaved = (error: Error): undefined => void say(`This run is not saved. ${error.message}`);

  const joining = (await findStack()) && join(own, stop, hungUp);
  const labId = await (own.turn ? joining : joining?.catch(unsaved));
  const id = labId ?? newRunId();
  const tellLab = async (what: string, body: object): Promise<unknown> =>
    labId && callLab('POST', `/api/runs/${id}/${what}`, body, AbortSignal.timeout(SAVE_MS));

  const printer = progressPrinter();
  const ignoreInterrupts = onInterrupt(() => stop(STOPPED.reason));
  let report: Report | undefined;
  try {
    report = await work({
      id,
      signal: stopped.signal,
      say(text, secondsLeft) {
        printer.show({ text, secondsLeft });
        tellLab('progress', { text, secondsLeft }).catch(() => {});
      },
    });
  } catch (error) {
    if (!cut) {
      cut = { outcome: 'error', reason: error instanceof Failure ? error.message : 'The command failed.' };
      throw error;
    }
  } finally {
    ignoreInterrupts();
    printer.end();
    if (labId) await tellLab('result', { report, cut }).then(() => saySaved(id), unsaved);
    hungUp.abort();
  }
  return ending(id, report, cut).report;
}

/** Resolves with the run's id once the lab is ready for it, and then listens for a stop. */
function join(
  { kind, name, ...own }: OwnRun,
  stop: (reason: string) => void,
  hungUp: AbortController,
): Promise<string> {
  const options = { ...own, name: name.split(' ')[0] === kind ? name : `${kind} ${name}` };
  const impatience = own.turn ? undefined : setTimeout(() => hungUp.abort(), PATIENCE_MS);
  return new Promise<string>((resolve, reject) => {
    async function follow(): Promise<never> {
      let [id, ended] = ['', false];
      for await (const event of runEvents('outside', options, hungUp.signal)) {
        if ('started' in event) id = event.started.id;
        if ('progress' in event) resolve(id);
        if ('stopping' in event) stop(event.stopping);
        if ('ended' in event) {
          ended = true;
          reject(new Failure(event.ended.conclusion));
        }
      }
      const gone = 'The lab stopped before the run ended.';
      if (own.turn && !ended && !hungUp.signal.aborted) stop(gone);
      throw new Failure(gone);
    }
    follow().catch(reject);
  }).finally(() => clearTimeout(impatience));
}
