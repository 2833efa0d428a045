import type { Stack } from '../stack.ts';
import type { Undo } from './fault.ts';
import { FAULTS } from './faults.ts';
import type { FaultName } from './list.ts';

export interface ActiveFault {
  name: FaultName;
  secondsLeft: number;
}

const LASTS_MS = 20_000;
/** A flush is over at once, and is listed only long enough to be seen. */
const FLUSH_MS = 3000;

/** The faults that were started from the console. Each ends by itself. */
export class FaultBoard {
  readonly #stack: Stack;
  readonly #running = new Map<FaultName, { undo: Promise<Undo>; endsAt: number; timer: NodeJS.Timeout }>();

  constructor(stack: Stack) {
    this.#stack = stack;
  }

  get active(): ActiveFault[] {
    return [...this.#running].map(([name, { endsAt }]) => ({
      name,
      secondsLeft: Math.max(endsAt - Date.now(), 0) / 1000,
    }));
  }

  /** It replaces any fault of the same server. */
  async start(name: FaultName): Promise<void> {
    const server = (fault: string): string | undefined => fault.split('-')[0];
    const replaced = Promise.all(
      [...this.#running.keys()].filter((other) => server(other) === server(name)).map((other) => this.#end(other)),
    );
    const ms = name === 'redis-flushed' ? FLUSH_MS : LASTS_MS;
    const undo = replaced.then(() => FAULTS[name].start(this.#stack));
    this.#running.set(name, { undo, endsAt: Date.now() + ms, timer: setTimeout(() => this.#end(name), ms) });
    await undo.catch((error) => this.#end(name).then(() => Promise.reject(error)));
  }

  async clear(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((name) => this.#end(name)));
  }

  async #end(name: FaultName): Promise<void> {
    const fault = this.#running.get(name);
    this.#running.delete(name);
    clearTimeout(fault?.timer);
    await fault?.undo
      .then((undo) => undo())
      .catch((err) => this.#stack.log.warn({ err, fault: name }, 'could not undo a fault'));
  }
}
