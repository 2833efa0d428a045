import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { allReady, type Fault, needsProcesses, processesOf, type Undo } from './fault.ts';
import { allowWrites, tell } from './heal.ts';

/** Enough for a change log to treat it as a bulk change, and few enough to leave little for vacuum. */
const BULK_ROWS = 5000;

/** Leaves a transaction open. It can never commit: Postgres rolls it back when it is undone, or when the lab dies. */
export async function holdOpen(stack: Stack, statements: string): Promise<Undo> {
  // It may be chosen to end a deadlock with the writers that it is meant to block.
  const client = await until('a transaction to take its locks', async () => {
    const client = await stack.primary.pool.connect();
    await client.query(`BEGIN; ${statements}`).catch((error) => {
      client.release(true);
      throw error;
    });
    return client;
  });
  return async () => client.release(true);
}

export const primaryRestarted: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    const { primary } = processesOf(stack);
    await primary.stop('SIGQUIT');
    return () => primary.start().then(() => allReady(stack));
  },
};

/** The lab's own backend has itself killed. Postgres ends all the others and recovers, with no new start time. */
export const backendKilled: Fault = {
  async start(stack) {
    const error = await stack.primary.query({ text: "COPY (SELECT) TO PROGRAM 'kill -9 $PPID'" }).catch((e) => e);
    // A backend that was killed sends neither a result nor a SQLSTATE.
    if (!(error instanceof Error)) throw new Error('The backend was not killed.');
    if ('severity' in error) throw error;
    return () => tell(stack.topology.primary).then(() => allReady(stack));
  },
};

export const primaryReadOnly: Fault = {
  async start({ topology: { primary } }) {
    await tell(primary, 'ALTER SYSTEM SET default_transaction_read_only = on', 'SELECT pg_reload_conf()');
    return () => allowWrites(primary);
  },
};

export const bulkUpdate: Fault = {
  start: (stack) =>
    holdOpen(
      stack,
      `UPDATE products SET price_cents = price_cents + 1 WHERE id IN (SELECT id FROM lab.products);
       UPDATE products SET price_cents = price_cents + 1 WHERE id <= least(${BULK_ROWS}, (SELECT coalesce(max(size), 0) FROM generated_catalog))`,
    ),
};
