import type { Bus } from '../redis/bus.ts';
import type { SyncOutcome } from '../types.ts';
import type { Floors } from './floors.ts';
import { OUTWAIT_MS } from './lease.ts';
import type { Ledger, Transaction } from './ledger.ts';
import type { Register } from './register.ts';
import type { Position, Replica } from './replica.ts';

interface Announcement {
  from: string;
  serial: number;
  epoch: string;
  changes: [xid: number, tick: number, tags: number[]][];
  position: Position | undefined;
}

export interface BarrierParts {
  bus: Bus | undefined;
  prefix: string;
  floors: Floors;
  ledger: Ledger;
  register: Register;
  replica: Replica | undefined;
}

interface Wait {
  over: Promise<SyncOutcome>;
  confirm(peer: string): void;
}

/** Holds a writer back until no other instance can serve a copy that lacks a change which this one has polled. */
export class Barrier {
  readonly #parts: BarrierParts;
  readonly #waits = new Map<number, Wait>();
  #serial = 0;

  constructor(parts: BarrierParts) {
    this.#parts = parts;
    const { bus, register } = parts;
    bus?.listen(this.#newsFor('all'), (message) => this.#hear(JSON.parse(message)));
    bus?.listen(this.#newsFor(register.name), (message) => {
      const [serial, peer]: [number, string] = JSON.parse(message);
      this.#waits.get(serial)?.confirm(peer);
    });
  }

  /** Call after a poll. It waits for earlier announcements too, since one of them may hold the caller's change. */
  async pass(): Promise<SyncOutcome> {
    const { ledger, register } = this.#parts;
    const changes = ledger.takeUnannounced().filter(({ from }) => register.peers.some((peer) => peer !== from));
    if (changes.length > 0) this.#announce(changes);
    const outcomes = await Promise.all(this.#waits.values().map(({ over }) => over));
    return outcomes.includes('outwaited') ? 'outwaited' : 'confirmed';
  }

  /** This instance has missed changes or peers that it cannot name, so for one lease only time proves anything. */
  doubt(): void {
    this.#wait(new Set(), OUTWAIT_MS);
  }

  #announce(changes: Transaction[]): void {
    const { bus, floors, register, replica } = this.#parts;
    const heardAt = changes.reduce((latest, change) => Math.max(latest, change.heardAt), 0);
    const announcement: Announcement = {
      from: register.name,
      serial: this.#wait(new Set(register.peers), heardAt + OUTWAIT_MS - performance.now()),
      epoch: floors.epoch,
      changes: changes.map(({ xid, tick, tags }) => [xid, tick, tags]),
      position: replica?.latest,
    };
    bus?.publish(this.#newsFor('all'), JSON.stringify(announcement));
  }

  #wait(unconfirmed: Set<string>, ms: number): number {
    const serial = this.#serial++;
    const { promise: over, resolve } = Promise.withResolvers<SyncOutcome>();
    const end = (outcome: SyncOutcome): void => {
      clearTimeout(timer);
      this.#waits.delete(serial);
      resolve(outcome);
    };
    const timer = setTimeout(end, Math.max(Math.ceil(ms), 0), 'outwaited').unref();
    const confirm = (peer: string): void => {
      if (unconfirmed.delete(peer) && unconfirmed.size === 0) end('confirmed');
    };
    this.#waits.set(serial, { over, confirm });
    return serial;
  }

  #hear({ from, serial, epoch, changes, position }: Announcement): void {
    const { bus, floors, ledger, register, replica } = this.#parts;
    if (from === register.name || epoch !== floors.epoch) return;
    for (const [xid, tick, tags] of changes) ledger.learn(xid, tick, tags, from);
    if (position) replica?.note(position);
    bus?.publish(this.#newsFor(from), JSON.stringify([serial, register.name]));
  }

  #newsFor(whom: string): string {
    return `${this.#parts.prefix}:news:${whom}`;
  }
}
