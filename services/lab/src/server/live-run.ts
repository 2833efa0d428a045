import { Failure } from '../failure.ts';
import type { Cut } from '../run/ending.ts';
import { newRunId } from '../run/id.ts';
import type { Job, Offered } from '../run/run.ts';
import type { CurrentRun, RunEvent, RunName, RunStart } from '../run/saved.ts';

export interface Order {
  job: Job;
  inputs: Record<string, unknown>;
  /** Set for a run that does not use the stack. It takes no turn, and is saved with no switches or charts. */
  aside?: boolean;
  onEvent?(event: RunEvent): void;
}

/** A run from when it is asked for until it is saved. */
export class LiveRun {
  readonly order: Order;
  readonly start: RunStart;
  readonly startMs = Date.now();
  text = 'Starting.';
  endsAt: number | undefined;
  offered: Offered | undefined;
  cut: Cut | undefined;
  replacedBy: RunName | null = null;
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  #finished = false;

  constructor(order: Order) {
    const { name } = order.job;
    const now = new Date(this.startMs);
    const kind = name.split(' ')[0] as string;
    this.order = order;
    this.start = { id: newRunId(now), kind, name, startedAt: now.toISOString(), inputs: order.inputs };
  }

  get id(): string {
    return this.start.id;
  }

  get name(): string {
    return this.start.name;
  }

  /** The demo plays while nothing else does: it gives way without asking, and is saved only if it breaks. */
  get isDemo(): boolean {
    return this.start.kind === 'demo';
  }

  get needsQuiet(): boolean {
    return this.order.job.needsQuiet;
  }

  get holdsSwitches(): boolean {
    return this.order.job.holdsSwitches ?? this.needsQuiet;
  }

  get seconds(): number {
    return (Date.now() - this.startMs) / 1000;
  }

  view(): CurrentRun {
    const { text, seconds, needsQuiet, holdsSwitches, endsAt } = this;
    const secondsLeft = endsAt ? Math.max((endsAt - Date.now()) / 1000, 0) : null;
    const stopping = this.signal.aborted;
    return { ...this.start, outcome: 'running', text, seconds, secondsLeft, needsQuiet, holdsSwitches, stopping };
  }

  say(text: string, secondsLeft?: number): void {
    this.text = text;
    this.endsAt = secondsLeft && Date.now() + secondsLeft * 1000;
    this.order.onEvent?.({ progress: { text, secondsLeft } });
  }

  stop(reason: string, replacedBy: RunName | null = null): void {
    if (this.cut || this.#finished) return;
    this.replacedBy = replacedBy;
    this.#end({ outcome: 'stopped', reason });
  }

  /** This outranks a stop: the figures so far are spoiled too. */
  spoil(reason: string): void {
    if (this.cut?.outcome !== 'spoiled') this.#end({ outcome: 'spoiled', reason });
  }

  fail(reason: string): void {
    this.cut ??= { outcome: 'error', reason };
  }

  /** Its job has returned, so that a stop now comes too late to cut it short. */
  finish(): void {
    this.#finished = true;
  }

  #end(cut: Cut): void {
    this.cut = cut;
    this.order.onEvent?.({ stopping: cut.reason });
    this.#controller.abort(new Failure(cut.reason));
  }
}
