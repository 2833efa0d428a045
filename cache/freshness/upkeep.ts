import { setTimeout as sleep } from 'node:timers/promises';
import { Outage } from '../outage.ts';
import { type Installer, isPassing } from '../postgres/installer.ts';
import type { Logger } from '../types.ts';
import { within } from '../within.ts';
import { POLL_MS, type Poller } from './poller.ts';
import type { Register } from './register.ts';

const [BEAT_MS, TIDY_MS, REPAIR_MS] = [1000, 3000, 3000];
/** `connect` waits this long for a table that is busy. */
const START_MS = 3000;
/** Between two tries for a busy table's lock, so that its writers rarely find one in their way. */
const RETRY_MS = 500;
const STOP_MS = 500;

export interface UpkeepParts {
  poller: Poller;
  register: Register;
  installer: Installer;
  log: Logger;
}

/** What an instance does in the background: poll, beat, tidy the log, and put back triggers that have gone. */
export class Upkeep {
  readonly #parts: UpkeepParts;
  readonly #stopped = new AbortController();
  readonly #outages: Record<'poll' | 'write' | 'tidy' | 'triggers', Outage>;
  readonly #doneAt = { beat: 0, tidy: performance.now(), repair: Number.NEGATIVE_INFINITY };

  constructor(parts: UpkeepParts) {
    this.#parts = parts;
    const { log } = parts;
    this.#outages = {
      poll: new Outage(log, 'cannot poll the primary; reads go to their loaders', 'polling the primary again'),
      write: new Outage(log, 'cannot write to the primary; the log is not pruned', 'writing to the primary again'),
      tidy: new Outage(log, 'cannot prune the log', 'pruning the log again'),
      triggers: new Outage(
        log,
        'a watched table has no working trigger; its copies are short-lived',
        'every trigger works again',
      ),
    };
  }

  /** Resolves with a lease, or without one if only time can help. It throws what the caller has to put right. */
  async start(): Promise<void> {
    const deadline = performance.now() + START_MS;
    for (;;) {
      try {
        await this.#parts.poller.poll();
        break;
      } catch (error) {
        if (!isPassing(error)) throw error;
        if (performance.now() > deadline) break;
        await sleep(RETRY_MS);
      }
    }
    void this.#run();
  }

  async stop(): Promise<void> {
    const { poller, register } = this.#parts;
    this.#stopped.abort();
    poller.stop();
    if (!register.joined) return;
    // If this fails, peers remove the row when it expires.
    const leaving = register.leave().then(() => poller.tidy());
    await within(leaving, STOP_MS).catch(() => {});
  }

  async #run(): Promise<void> {
    const { poller, register } = this.#parts;
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      // A `sync` may have polled meanwhile.
      const due = performance.now() - poller.sentAt >= POLL_MS - 2;
      const polled = !due || (await this.#attempt('poll', () => poller.poll()));
      if (polled && !signal.aborted) await this.#chores();
      const retryMs = register.joined ? POLL_MS : RETRY_MS;
      const pauseMs = polled ? poller.sentAt + POLL_MS - performance.now() : retryMs;
      await sleep(Math.max(pauseMs, 0), undefined, { signal }).catch(() => {});
    }
  }

  async #chores(): Promise<void> {
    const { poller, register, installer } = this.#parts;
    if (this.#isDue('beat', BEAT_MS)) await this.#attempt('write', () => register.beat());
    if (!this.#outages.write.ongoing && this.#isDue('tidy', register.hasNewcomer ? 0 : TIDY_MS)) {
      register.hasNewcomer = false;
      await this.#attempt('tidy', async () => {
        if (await poller.tidy()) this.#doneAt.tidy = Number.NEGATIVE_INFINITY;
      });
    }
    const { blind } = poller;
    if (blind.length === 0) return this.#outages.triggers.end();
    this.#outages.triggers.begin(
      `${blind.join(', ')}: the trigger is missing or disabled, or the table or a watched column has changed`,
    );
    // This fails while the table is busy, or if another role owns it. The warning above stands either way.
    if (this.#isDue('repair', REPAIR_MS)) for (const table of blind) await installer.watch([table]).catch(() => {});
  }

  #isDue(chore: 'beat' | 'tidy' | 'repair', everyMs: number): boolean {
    const due = performance.now() - this.#doneAt[chore] >= everyMs;
    if (due) this.#doneAt[chore] = performance.now();
    return due;
  }

  async #attempt(outage: 'poll' | 'write' | 'tidy', work: () => Promise<unknown>): Promise<boolean> {
    try {
      await work();
      this.#outages[outage].end();
      return true;
    } catch (error) {
      if (!this.#stopped.signal.aborted) this.#outages[outage].begin(error);
      return false;
    }
  }
}
