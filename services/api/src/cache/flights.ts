import { reaches, type Stamp } from '../freshness/freshness.ts';

/** Runs `fetch`, or joins a run that is in flight, in which case the result passes through `asJoiner`. */
export type Flights<T> = (id: number, floor: Stamp, fetch: () => Promise<T>, asJoiner: (result: T) => T) => Promise<T>;

export function separateFlights<T>(): Flights<T> {
  return (_id, _floor, fetch) => fetch();
}

export function sharedFlights<T>(): Flights<T> {
  const flights = new Map<number, { floor: Stamp; result: Promise<T> }>();

  return async (id, floor, fetch, asJoiner) => {
    const running = flights.get(id);
    // A flight that set out before the last write may bring back the old page.
    if (running && reaches(running.floor, floor)) return asJoiner(await running.result);
    const flight = { floor, result: fetch() };
    flights.set(id, flight);
    try {
      return await flight.result;
    } finally {
      if (flights.get(id) === flight) flights.delete(id);
    }
  };
}
