import DataLoader from 'dataloader';
import { Outage } from '../outage.ts';
import type { Names } from '../postgres/names.ts';
import type { Session } from '../postgres/session.ts';
import type { Logger } from '../types.ts';
import { within } from '../within.ts';
import type { Floors } from './floors.ts';

/** A tick, and a position in the primary's WAL that was read after it. */
export type Position = [tick: number, lsn: number];

interface Replayed {
  lsn?: number | null;
  epoch?: string;
}

const KEPT_POSITIONS = 2000;
const ASK_MS = 300;
/** After a failure the replica is left alone for this long, and then one load tries it. */
const REST_MS = 1000;

/** A standby's own snapshots give no tick, so a load there is stamped with the last tick that replay had passed. */
export class Replica {
  readonly #floors: Floors;
  readonly #outage: Outage;
  readonly #replayed: DataLoader<0, Replayed>;
  #positions: Position[] = [];
  #restUntil = 0;

  constructor(session: Session, names: Names, floors: Floors, log: Logger) {
    this.#floors = floors;
    this.#outage = new Outage(log, 'the replica failed; loading from the primary', 'loading from the replica again');
    const ask = (): Promise<Replayed | null> => session.call(names.of('replayed'), []);
    this.#replayed = new DataLoader(async (asks) => Array(asks.length).fill((await ask()) ?? {}), { cache: false });
  }

  get latest(): Position | undefined {
    return this.#positions.at(-1);
  }

  note(position: Position): void {
    if (position[0] > (this.latest?.[0] ?? 0)) this.#positions.push(position);
    if (this.#positions.length > 2 * KEPT_POSITIONS) this.#positions = this.#positions.slice(-KEPT_POSITIONS);
  }

  reset(): void {
    this.#positions = [];
  }

  /** Undefined means "ask the primary": a replica is never a reason to fail. */
  async load<T>(work: (stamp: number) => Promise<T>): Promise<T | undefined> {
    if (this.#outage.ongoing) {
      if (performance.now() < this.#restUntil) return undefined;
      this.#restUntil = performance.now() + REST_MS;
    }
    try {
      const replayed = await within(this.#replayed.load(0), ASK_MS);
      if (!replayed) throw new Error(`It did not answer in ${ASK_MS} ms.`);
      const passed = this.#positions.findLast(([, lsn]) => lsn <= (replayed.lsn ?? 0));
      const result = passed && replayed.epoch === this.#floors.epoch ? await work(passed[0]) : undefined;
      this.#outage.end();
      return result;
    } catch (error) {
      this.#outage.begin(error);
      this.#restUntil = performance.now() + REST_MS;
      return undefined;
    }
  }
}
