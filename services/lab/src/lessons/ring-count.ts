// Counts the keys that move. Half a million points take seconds to hash and sort, so this runs in a thread of its own.
import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { type Placement, ring } from 'shelflife/cache';
import { modulo } from '../../../api/src/teaching/modulo.ts';

export interface Joining {
  keys: number;
  /** Before one more joins. */
  nodes: number;
  points: number;
}

export interface Moved {
  moduloMoved: number;
  ringMoved: number;
}

export const numbered = (prefix: string, length: number): Map<string, number> =>
  new Map(Array.from({ length }, (_, n) => [`${prefix}${n}`, n]));

export async function countMoved(joining: Joining, signal: AbortSignal): Promise<Moved> {
  const worker = new Worker(new URL(import.meta.url), { workerData: { joining } });
  const [moved] = await once(worker, 'message', { signal }).finally(() => worker.terminate());
  return moved;
}

function count({ keys, nodes, points }: Joining): Moved {
  const names = Array.from({ length: keys }, (_, n) => `user:${n}`);
  function moved(place: (nodes: Map<string, number>) => Placement<number>): number {
    const before = names.map(place(numbered('db', nodes)));
    const after = place(numbered('db', nodes + 1));
    return names.filter((name, n) => after(name) !== before[n]).length;
  }
  return { moduloMoved: moved(modulo), ringMoved: moved((members) => ring(members, points)) };
}

if (workerData?.joining) parentPort?.postMessage(count(workerData.joining));
