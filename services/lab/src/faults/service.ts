import type { Child } from '../launcher/child.ts';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { type Fault, needsProcesses, processesOf } from './fault.ts';

const lastInstance = (stack: Stack): Child => processesOf(stack).api.at(-1) as Child;

async function allReady({ instances }: Stack): Promise<void> {
  for (const instance of instances) await until('the API to recover', () => instance.call('GET', '/readyz'));
}

export const instanceFrozen: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    lastInstance(stack).signal('SIGSTOP');
    return () => {
      lastInstance(stack).signal('SIGCONT');
      return allReady(stack);
    };
  },
};

/** Holds up writes to the lab's products in Postgres, kills the instance, and lets them commit with nobody left to invalidate. */
export const instanceKilled: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    const blocker = await stack.primary.pool.connect();
    try {
      await blocker.query(
        'BEGIN; SELECT FROM products WHERE id IN (SELECT id FROM lab.products) ORDER BY id FOR UPDATE',
      );
      const text =
        "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query_start < now() - interval '100 ms'";
      await until('writes to queue', async () => (await stack.primary.query({ text })).length > 1, 1000).catch(
        () => {},
      );
      await lastInstance(stack).stop('SIGKILL');
    } finally {
      blocker.release(true);
    }
    return () => lastInstance(stack).start();
  },
};

export const instanceJoining: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    await lastInstance(stack).stop();
    await lastInstance(stack).start();
    return async () => {};
  },
};

export const primaryRestarted: Fault = {
  obstacle: needsProcesses,
  async start(stack) {
    const { primary } = processesOf(stack);
    await primary.stop('SIGQUIT');
    return () => primary.start().then(() => allReady(stack));
  },
};
