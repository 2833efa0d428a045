import { Failure } from '../failure.ts';
import type { Report } from '../report.ts';
import { newRunId } from '../run/id.ts';
import type { Job, Offered, Progress, Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';

export interface Current {
  name: string;
  needsQuiet: boolean;
  text: string;
  endsAt?: number;
  offered?: Offered;
}

/** Runs one job at a time. A new job ends the one before, and waits until that has cleaned up. */
export class Runner {
  current: Current | undefined;
  readonly #audit: Run['audit'];
  #latest = new AbortController();
  #idle: Promise<unknown> = Promise.resolve();

  readonly #stack: Stack;

  constructor(stack: Stack, audit: Run['audit']) {
    this.#stack = stack;
    this.#audit = audit;
  }

  start(job: Job, onProgress = (_progress: Progress): void => {}, caller?: AbortSignal): Promise<Report> {
    this.#latest.abort(new Failure(`Stopped, because "${job.name}" was started.`));
    const controller = new AbortController();
    this.#latest = controller;
    caller?.addEventListener('abort', () => controller.abort(new Failure('Stopped.')));
    const report = this.#idle.then(() => this.#run(job, controller.signal, onProgress));
    this.#idle = report.catch(() => {});
    return report;
  }

  /** The name of the job that was stopped, if one was running. */
  async stop(): Promise<string | undefined> {
    const name = this.current?.name;
    this.#latest.abort(new Failure('Stopped.'));
    await this.#idle;
    return name;
  }

  async #run(
    { name, needsQuiet, work }: Job,
    signal: AbortSignal,
    onProgress: (progress: Progress) => void,
  ): Promise<Report> {
    signal.throwIfAborted();
    const current: Current = { name, needsQuiet, text: 'Starting.' };
    this.current = current;
    try {
      return await work({
        id: newRunId(),
        spoil: (reason) => this.#latest.abort(new Failure(reason)),
        switchesTouched: await this.#stack.watchSwitches(),
        signal,
        audit: this.#audit,
        offer: (offered) => Object.assign(current, { offered }),
        say: (text, secondsLeft) => {
          Object.assign(current, { text, endsAt: secondsLeft && Date.now() + secondsLeft * 1000 });
          onProgress({ text, secondsLeft });
        },
      });
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      this.current = undefined;
    }
  }
}
