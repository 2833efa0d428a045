import { setTimeout as sleep } from 'node:timers/promises';
import DataLoader from 'dataloader';
import type { Bus } from '../redis/bus.ts';
import { within } from '../within.ts';
import type { Changes, Floors } from './floors.ts';
import { LEASE_MS, type Lease } from './lease.ts';
import type { Registry } from './registry.ts';

/** `confirmed`: every instance knows. `outwaited`: any that does not know has lost its lease. */
export type BarrierOutcome = 'confirmed' | 'outwaited';

interface Announcement extends Changes {
  from: string;
  serial: number;
}

interface Confirmation {
  from: string;
  serial: number;
}

const ANNOUNCEMENTS = 'shelflife:versions';
const confirmationsFor = (name: string): string => `shelflife:confirmed:${name}`;
/** Node's timers can fire a millisecond early, and two machines' clocks tick at slightly different rates. */
const MARGIN_MS = 5;

/** Holds back a writer's answer until no instance can serve a version older than the ones it committed. */
export class Barrier {
  readonly #bus: Bus;
  readonly #floors: Floors;
  readonly #lease: Lease;
  readonly #registry: Registry;
  readonly #awaited = new Map<number, (peer: string) => void>();
  /** Writes that finish together share one announcement. */
  readonly #batch = new DataLoader<Changes, BarrierOutcome>(
    async (writes) => Array(writes.length).fill(await this.#announce(writes)),
    { cache: false },
  );
  #serial = 0;

  constructor(bus: Bus, floors: Floors, lease: Lease, registry: Registry) {
    this.#bus = bus;
    this.#floors = floors;
    this.#lease = lease;
    this.#registry = registry;
    bus.listen(ANNOUNCEMENTS, (message) => this.#confirm(JSON.parse(message)));
    bus.listen(confirmationsFor(registry.name), (message) => {
      const { from, serial }: Confirmation = JSON.parse(message);
      this.#awaited.get(serial)?.(from);
    });
  }

  /** Call after the commit. */
  async pass(changes: Changes): Promise<BarrierOutcome> {
    // Without a lease the list of peers may be out of date, so only time can prove anything.
    if (!this.#floors.raise(changes) || !this.#lease.held) return sleep(LEASE_MS + MARGIN_MS, 'outwaited');
    return this.#registry.peers.length === 0 ? 'confirmed' : this.#batch.load(changes);
  }

  async #announce(writes: readonly Changes[]): Promise<BarrierOutcome> {
    const serial = this.#serial++;
    const unconfirmed = new Set(this.#registry.peers);
    const confirmed = new Promise<'confirmed'>((resolve) =>
      this.#awaited.set(serial, (peer) => {
        unconfirmed.delete(peer);
        if (unconfirmed.size === 0) resolve('confirmed');
      }),
    );
    const pages = writes.flatMap((write) => write.pages);
    const announcement: Announcement = { from: this.#registry.name, serial, epoch: this.#floors.epoch, pages };
    this.#bus.publish(ANNOUNCEMENTS, JSON.stringify(announcement));
    const outcome = await within(confirmed, LEASE_MS + MARGIN_MS);
    this.#awaited.delete(serial);
    return outcome ?? 'outwaited';
  }

  #confirm(announcement: Announcement): void {
    const { name } = this.#registry;
    if (announcement.from === name || !this.#floors.raise(announcement)) return;
    const confirmation: Confirmation = { from: name, serial: announcement.serial };
    this.#bus.publish(confirmationsFor(announcement.from), JSON.stringify(confirmation));
  }
}
