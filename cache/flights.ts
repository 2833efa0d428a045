import type { Found } from './copy.ts';
import type { Floors } from './freshness/floors.ts';
import type { Id } from './keys.ts';
import { timed } from './timed.ts';
import type { Spent } from './types.ts';
import { within } from './within.ts';

/** `takingOver` says that an earlier run has hung, so there is no point in waiting for its claim. */
type Fetch<V> = (takingOver: boolean) => Promise<Found<V>>;

/** Runs `fetch`, or takes the result of a run that is in flight. */
export type Flights<V> = (id: Id, fetch: Fetch<V>, spent?: Spent) => Promise<Found<V>>;

export const separateFlights = <V>(_id: Id, fetch: Fetch<V>): Promise<Found<V>> => fetch(false);

/** A load that hangs holds up other reads for this long. One of them then tries, and gets twice as long. */
const PATIENCE_MS = 2000;

interface Flight<V> {
  serial: number;
  /** The floors' revision when it set out. */
  revision: number;
  result: Promise<Found<V>>;
  patienceMs: number;
  /** The result for those who join, or undefined once they have waited long enough. */
  joined?: Promise<Found<V> | undefined>;
  /** The same, with less patience, for those who may have no use for it. */
  doubted?: Promise<Found<V> | undefined>;
}

export function sharedFlights<V>(floors: Floors): Flights<V> {
  const flights = new Map<Id, Flight<V>>();
  let serial = 0;

  function lead(id: Id, fetch: Fetch<V>, patienceMs: number): Promise<Found<V>> {
    const flight = { serial: ++serial, revision: floors.revision, result: fetch(patienceMs > PATIENCE_MS), patienceMs };
    const land = (): unknown => flights.get(id) === flight && flights.delete(id);
    flights.set(id, flight);
    flight.result.then(land, land);
    return flight.result;
  }

  async function join(id: Id, fetch: Fetch<V>, spent?: Spent): Promise<Found<V>> {
    const [arrivedAt, revision] = [serial, floors.revision];
    for (let flight = flights.get(id); flight; flight = flights.get(id)) {
      // A flight that set out before the last change may bring back the old value, or fail for want of the new one.
      const informed = flight.serial > arrivedAt || flight.revision === revision;
      const wait = informed ? 'joined' : 'doubted';
      flight[wait] ??= within(flight.result, flight.patienceMs / (informed ? 1 : 4));
      try {
        const found = await timed(spent, 'shared', flight[wait]);
        if (!found && flights.get(id) === flight) return lead(id, fetch, 2 * flight.patienceMs);
        if (found && (informed || floors.passes(found.copy)))
          return found.source === 'redis' ? found : { copy: found.copy, source: 'shared' };
      } catch (error) {
        if (informed) throw error;
      }
    }
    return lead(id, fetch, PATIENCE_MS);
  }

  return (id, fetch, spent) => (flights.has(id) ? join(id, fetch, spent) : lead(id, fetch, PATIENCE_MS));
}
