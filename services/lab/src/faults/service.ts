import type { Child } from '../launcher/child.ts';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { allReady, type Fault, needsProcesses, processesOf } from './fault.ts';
import { holdOpen } from './primary.ts';

const lastInstance = (stack: Stack): Child => processesOf(stack).api.at(-1) as Child;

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
    const release = await holdOpen(
      stack,
      'SELECT FROM products WHERE id IN (SELECT id FROM lab.products) ORDER BY id FOR UPDATE',
    );
    try {
      const text =
        "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query_start < now() - interval '100 ms'";
      await until('writes to queue', async () => (await stack.primary.query({ text })).length > 1, 1000).catch(
        () => {},
      );
      await lastInstance(stack).stop('SIGKILL');
    } finally {
      await release();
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
