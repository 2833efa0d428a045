import { STOPPED } from '../run/ending.ts';
import type { RunsState, SavedRun } from '../run/saved.ts';
import { LiveRun, type Order } from './live-run.ts';
import { perform, type Surroundings } from './perform.ts';
import { type RunStore, summaryOf } from './run-store.ts';

/** Runs one job at a time, and saves it. A new job ends the one before, and waits until that has cleaned up. */
export class Runner {
  readonly #surroundings: Surroundings;
  readonly #store: RunStore;
  /** Oldest first. A run stays here until the store has it, so that its id always leads somewhere. */
  readonly #live = new Map<LiveRun, Promise<SavedRun>>();
  #latest: RunsState['latest'] = null;

  constructor(surroundings: Surroundings, store: RunStore) {
    this.#surroundings = surroundings;
    this.#store = store;
  }

  /** The run that has the turn, and any that wait for it. */
  get inTurn(): LiveRun[] {
    return [...this.#live.keys()].filter(({ order }) => !order.aside);
  }

  /** The run that was asked for last. Any before it are cleaning up. */
  get current(): LiveRun | undefined {
    return this.inTurn.at(-1);
  }

  state(): RunsState {
    return { current: this.current?.view() ?? null, latest: this.#latest };
  }

  find(id: string): LiveRun | undefined {
    return this.#live.keys().find((run) => run.id === id);
  }

  start(order: Order): { run: LiveRun; ended: Promise<SavedRun> } {
    const run = new LiveRun(order);
    const { id, name } = run;
    const before = order.aside ? undefined : this.current;
    const replaces = before && !before.isDemo && !before.cut ? { id: before.id, name: before.name } : null;
    order.onEvent?.({ started: { id, name, replaces } });
    before?.stop(`Stopped, because "${name}" was started.`, { id, name });

    const ended = Promise.resolve(before && this.#live.get(before)).then(() => this.#run(run));
    this.#live.set(run, ended);
    return { run, ended };
  }

  /** Stops these runs, or all, and waits until they are saved. Gives the name of the newest. */
  async stop(runs = [...this.#live.keys()], reason = STOPPED.reason): Promise<string | undefined> {
    for (const run of runs) run.stop(reason);
    await Promise.all(runs.map((run) => this.ended(run)));
    return runs.at(-1)?.name;
  }

  async ended(run: LiveRun): Promise<void> {
    await this.#live.get(run);
  }

  async #run(run: LiveRun): Promise<SavedRun> {
    const saved = await perform(this.#surroundings, run);
    if (!run.isDemo || saved.outcome === 'error') {
      await this.#store.save(saved);
      this.#latest = summaryOf(saved);
    }
    this.#live.delete(run);
    run.order.onEvent?.({ ended: saved });
    return saved;
  }
}
