import { setTimeout as sleep } from 'node:timers/promises';
import type { Fault, Undo } from '../faults/fault.ts';
import { FAULTS } from '../faults/faults.ts';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import { allowanceOf, type Cost, type Phase, RECOVERY_MS } from './allowances.ts';
import type { CheckFault } from './fault-names.ts';
import type { Tracked } from './ledger.ts';
import { noTallies } from './meter.ts';
import type { Recorder } from './recorder.ts';
import type { Shelf } from './shelf.ts';
import type { Traffic } from './traffic.ts';

/** Longer than a request may take, so that one that waits for the fault to end is caught. */
const HOLD_MS = 2500;
/** Long enough to see what a server does when it comes back. */
const AFTER_MS = 600;
export const FAULT_SECONDS = 4;

export function faultsFor(shelf: Shelf, traffic: Traffic): Record<CheckFault, Fault> {
  return {
    ...FAULTS,
    'redis-slow': amid(traffic.addRush, FAULTS['redis-slow']),
    'bulk-update': amid(traffic.addCrowd, FAULTS['bulk-update']),
    'table-rewritten': { start: () => shelf.renameByRewrite().then(() => async () => {}) },
    'sql-edits': { start: async () => traffic.addSqlEdits() },
  };
}

/** The fault, with the traffic that it hurts most. */
function amid(addTraffic: () => Promise<Undo>, fault: Fault): Fault {
  return {
    async start(stack) {
      const endTraffic = await addTraffic();
      const undo = await fault.start(stack).catch((error) => endTraffic().then(() => Promise.reject(error)));
      return () => undo().finally(endTraffic);
    },
  };
}

/** Charges each request to the fault during which it ended. */
export class Phases {
  readonly costs = new Map<Phase, Cost>();
  readonly #stack: Stack;
  readonly #recorder: Recorder;

  constructor(stack: Stack, recorder: Recorder) {
    this.#stack = stack;
    this.#recorder = recorder;
  }

  enter(phase: Phase): Cost {
    const cost = this.costs.get(phase) ?? { ...noTallies(), struck: noTallies(), recoveryMs: 0 };
    this.costs.set(phase, cost);
    const { clients } = this.#recorder;
    for (const client of clients)
      client.tallies = allowanceOf(phase).strikesInstance && client === clients.at(-1) ? cost.struck : cost;
    return cost;
  }

  /** Starts the fault, holds it and undoes it. When it resolves, no request that met the fault is still going. */
  async suffer(name: CheckFault, fault: Fault, probe: Tracked, signal: AbortSignal): Promise<void> {
    const recorder = this.#recorder;
    const cost = this.enter(name);
    const undo = await fault.start(this.#stack);
    await sleep(HOLD_MS, undefined, { signal }).finally(undo);

    const undoneAt = performance.now();
    const drained = recorder.drained();
    const works = async (n: number): Promise<boolean> =>
      (await recorder.edit(n, probe)).outcome === 'acknowledged' && recorder.read(n, probe);
    await Promise.all(recorder.clients.map((_, n) => until('an instance', () => works(n), RECOVERY_MS))).catch(
      () => {},
    );
    cost.recoveryMs = Math.max(cost.recoveryMs, performance.now() - undoneAt);
    await drained;
    await sleep(AFTER_MS, undefined, { signal });
  }
}
