import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { type Fault, needsProcesses, processesOf } from './fault.ts';
import { resumeReplay, tell } from './heal.ts';

export const healReplica = ({ topology }: Stack): Promise<void> => resumeReplay(topology.replica);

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
    await tell(stack.topology.replica, 'SELECT pg_wal_replay_pause()');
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
    await tell(stack.topology.replica, "ALTER SYSTEM SET recovery_min_apply_delay = '2s'", 'SELECT pg_reload_conf()');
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
