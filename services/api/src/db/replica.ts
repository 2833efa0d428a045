import type { Logger } from 'pino';
import type { Database } from './database.ts';

/** After a failure the replica is left alone for this long, and then one request tries it. */
const REST_MS = 1000;

/** Runs `work` on the replica. Undefined means "ask the primary": a replica is never a reason to fail. */
export type Replica = <T>(work: (database: Database) => Promise<T | undefined>) => Promise<T | undefined>;

export const noReplica: Replica = async () => undefined;

export function optionalReplica(database: Database, log: Logger): Replica {
  let restUntil = 0;

  return async (work) => {
    if (restUntil > 0) {
      if (performance.now() < restUntil) return undefined;
      restUntil = performance.now() + REST_MS;
    }
    try {
      const result = await work(database);
      if (restUntil > 0) log.info('searching on the replica again');
      restUntil = 0;
      return result;
    } catch (err) {
      if (restUntil === 0) log.warn({ err }, 'the replica failed; searching on the primary');
      restUntil = performance.now() + REST_MS;
      return undefined;
    }
  };
}
