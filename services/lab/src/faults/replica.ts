import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { type Fault, needsProcesses, processesOf } from './fault.ts';

/** A replica that is catching up cancels queries that are in its way, so each statement is tried until it goes through. */
async function tell({ replica }: Pick<Stack, 'replica'>, ...statements: string[]): Promise<void> {
  for (const text of statements) await until('the replica', () => replica.query({ text }));
}

export function healReplica(stack: Stack): Promise<void> {
  return tell(stack, 'ALTER SYSTEM RESET recovery_min_apply_delay', 'SELECT pg_reload_conf(), pg_wal_replay_resume()');
}

/** Resolves once the replica has everything that the primary has now. */
export async function replicaCaughtUp({ primary, replica }: Pick<Stack, 'primary' | 'replica'>): Promise<void> {
  const { lsn } = await primary.one<{ lsn: string }>({ text: 'SELECT pg_current_wal_flush_lsn() AS lsn' });
  const text = 'SELECT pg_last_wal_replay_lsn() >= $1::pg_lsn AS reached';
  await until(
    'the replica to catch up',
    async () => (await replica.one<{ reached: boolean }>({ text, values: [lsn] })).reached,
    600_000,
  );
}

export const replicaPaused: Fault = {
  async start(stack) {
    await tell(stack, 'SELECT pg_wal_replay_pause()');
    const text = 'SELECT pg_get_wal_replay_pause_state() AS state';
    await until(
      'replay to pause',
      async () => (await stack.replica.one<{ state: string }>({ text })).state === 'paused',
    );
    return () => healReplica(stack);
  },
};

export const replicaDelayed: Fault = {
  async start(stack) {
    await tell(stack, "ALTER SYSTEM SET recovery_min_apply_delay = '2s'", 'SELECT pg_reload_conf()');
    return () => healReplica(stack);
  },
};

export const replicaKilled: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    const { replica } = processesOf(stack);
    // To Postgres, SIGQUIT is a crash of all its processes at once.
    await replica.stop('SIGQUIT');
    return () => replica.start();
  },
};
