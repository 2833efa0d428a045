import type { Found } from './copy.ts';
import type { Floors } from './freshness/floors.ts';
import type { Id } from './keys.ts';
import { timed } from './timed.ts';
import type { Spent } from './types.ts';
import { within } from './within.ts';

/** Runs `fetch`, or takes the result of a run that is in flight. */
export type Flights<V> = (id: Id, fetch: () => Promise<Found<V>>, spent?: Spent) => Promise<Found<V>>;

export const separateFlights = <V>(_id: Id, fetch: () => Promise<Found<V>>): Promise<Found<V>> => fetch();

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
}

export function sharedFlights<V>(floors: Floors): Flights<V> {
  const flights = new Map<Id, Flight<V>>();
  let serial = 0;

  function lead(id: Id, fetch: () => Promise<Found<V>>, patienceMs: number): Promise<Found<V>> {
    const flight = { serial: ++serial, revision: floors.revision, result: fetch(), patienceMs };
    const land = (): unknown => flights.get(id) === flight && flights.delete(id);
    flights.set(id, flight);
    flight.result.then(land, land);
    return flight.result;
  }

  async function join(id: Id, fetch: () => Promise<Found<V>>, spent?: Spent): Promise<Found<V>> {
    const [arrivedAt, revision] = [serial, floors.revision];
    for (let flight = flights.get(id); flight; flight = flights.get(id)) {
      // A flight that set out before the last change may bring back the old value, or fail for want of the new one.
      const informed = flight.serial > arrivedAt || flight.revision === revision;
      flight.joined ??= within(flight.result, flight.patienceMs);
      try {
        const found = await timed(spent, 'shared', flight.joined);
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
