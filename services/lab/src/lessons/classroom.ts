import { readFileSync } from 'node:fs';
import { sharedFlights } from '../../../api/src/cache/flights.ts';
import { noMemory } from '../../../api/src/cache/memory.ts';
import { type Read, type ReadParts, readPath } from '../../../api/src/cache/read-path.ts';
import { redisNode } from '../../../api/src/cache/redis-node.ts';
import { RedisStore, type RedisStoreOptions } from '../../../api/src/cache/redis-store.ts';
import { loadInEightQueries } from '../../../api/src/catalog/page.ts';
import type { Connections } from '../../../api/src/connections.ts';
import { noReplica } from '../../../api/src/db/replica.ts';
import type { Freshness } from '../../../api/src/freshness/freshness.ts';
import { inPackage } from '../paths.ts';
import type { Block, Report } from '../report.ts';
import type { Run } from '../run/run.ts';
import type { Stack } from '../stack.ts';

export interface LessonOptions {
  capacity?: number;
  keys?: string;
  nodes?: number;
  points?: number;
}

/** For the length of a lesson the lab is one more instance, built from the service's own parts, that it can pause at will. */
export interface Classroom {
  stack: Stack;
  run: Run;
  connections: Connections;
  freshness: Freshness;
  /** A product that is removed afterwards. */
  newProduct(name: string, stock?: number): Promise<number>;
}

export type Lesson = (classroom: Classroom, options: LessonOptions) => Promise<Report>;

export function storeOn({ connections }: Classroom, node = 0, options: Partial<RedisStoreOptions> = {}): RedisStore {
  const redis = redisNode(connections.redis[node] ?? connections.redis[0]);
  return new RedisStore({ place: () => redis, ttlMs: 300_000, shareLoads: true, ...options });
}

/** The read path of the `cached` stage, with some parts swapped. */
export function readerWith(classroom: Classroom, parts: Partial<ReadParts>): Read {
  return readPath({
    guard: classroom.freshness,
    memory: noMemory,
    flights: sharedFlights(),
    store: storeOn(classroom),
    replica: noReplica,
    primary: classroom.stack.primary,
    load: loadInEightQueries,
    ...parts,
  });
}

/** Quotes the service's source, from the line that holds `from` to the next line that is indented no deeper. */
export function excerpt(file: string, from: string): Block {
  const path = `services/api/src/${file}`;
  const lines = readFileSync(inPackage(path), 'utf8').split('\n');
  const first = lines.findIndex((line) => line.includes(from));
  if (first < 0) throw new Error(`${path} no longer holds "${from}".`);
  const depth = (line = ''): number => line.search(/\S/);
  const last = lines.findIndex(
    (line, n) => n > first && depth(line) <= depth(lines[first]) && !/^\s*(BEGIN|DECLARE)/.test(line),
  );
  const source = lines
    .slice(first, last + 1)
    .map((line) => line.slice(depth(lines[first])))
    .join('\n')
    .trimEnd();
  return { kind: 'code', title: `${path}:${first + 1}`, source };
}
