import { ApiClient } from '../api-client.ts';
import { until } from '../until.ts';
import type { Arena, Instance } from './arena.ts';

/** The contenders' instances. They are frozen between their turns, so that only one contender is using the machine. */
export class Roster {
  readonly #arena: Arena;
  readonly #running = new Map<string, Instance[]>();

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  async turn<T>(name: string, wanted: number, work: (instances: Instance[]) => Promise<T>): Promise<T> {
    const all = this.#running.getOrInsert(name, []);
    const signal = (which: NodeJS.Signals): void => {
      for (const child of all.flatMap(({ children }) => children)) child.signal(which);
    };
    signal('SIGCONT');
    while (all.length < wanted) all.push(await this.#arena.start(name, all.length + 1));
    for (const { url } of all)
      await until(name, () => new ApiClient(url).send('GET', '/readyz').then(({ status }) => status === 200));
    return work(all).finally(() => signal('SIGSTOP'));
  }
}
