// The read path of every stage: memory, Redis, the replica, the primary.
// One rule covers a late fill, a lost delete, a lagging replica and a node that returns with old data:
// a copy from anywhere counts only if it has reached the floor.
import type { Database } from '../db/database.ts';
import type { Replica } from '../db/replica.ts';
import { type Guard, reaches, type Stamp } from '../freshness/freshness.ts';
import type { Copy } from './copy.ts';
import type { Flights } from './flights.ts';
import type { Memory } from './memory.ts';
import type { Store } from './store.ts';

/** Who answered. `shared` is a load that another request had already started. */
export type Source = 'memory' | 'redis' | 'shared' | 'replica' | 'primary';

export interface Answer {
  copy: Copy;
  source: Source;
}

/** Reads a page and its stamp from one snapshot of the database. */
export type Load = (database: Database, id: number) => Promise<Copy>;

export interface ReadParts {
  guard: Guard;
  memory: Memory;
  flights: Flights<Answer>;
  store: Store;
  replica: Replica;
  primary: Database;
  load: Load;
}

/** A hit in memory is answered without a promise. */
export type Read = (id: number) => Answer | Promise<Answer>;

export function readPath({ guard, memory, flights, store, replica, primary, load }: ReadParts): Read {
  function read(id: number): Answer | Promise<Answer> {
    const floor = guard.floor(id);
    return floor instanceof Promise ? floor.then((known) => fromMemory(id, known)) : fromMemory(id, floor);
  }

  function fromMemory(id: number, floor: Stamp): Answer | Promise<Answer> {
    const copy = memory.get(id, floor);
    return copy ? { copy, source: 'memory' } : flights(id, floor, () => fromRedis(id, floor), asJoiner);
  }

  async function fromRedis(id: number, floor: Stamp): Promise<Answer> {
    const { copy, waited } = await store.getOrClaim(id, floor);
    const answer: Answer = copy ? { copy, source: waited ? 'shared' : 'redis' } : await fillRedis(id, floor);
    memory.put(id, answer.copy);
    return answer;
  }

  async function fillRedis(id: number, floor: Stamp): Promise<Answer> {
    try {
      const answer = await fromDatabase(id, floor);
      void store.put(id, answer.copy, floor);
      return answer;
    } catch (error) {
      void store.giveUp(id, floor);
      throw error;
    }
  }

  async function fromDatabase(id: number, floor: Stamp): Promise<Answer> {
    const copy = await replica((database) => load(database, id));
    if (copy && reaches(copy, floor)) return { copy, source: 'replica' };
    return { copy: await load(primary, id), source: 'primary' };
  }

  return read;
}

/** A hit is an answer for which no query was run or waited for. */
export function isHit(source: Source): boolean {
  return source === 'memory' || source === 'redis';
}

function asJoiner(answer: Answer): Answer {
  return isHit(answer.source) ? answer : { copy: answer.copy, source: 'shared' };
}
