import { executionAsyncResource } from 'node:async_hooks';

const kept: object[] = [];

/**
 * Call this first. Node queues several ticks for each response. If a full collection finds none alive, as in an idle
 * process, V8 drops their hidden class, and from then on builds each one on a slow path. One kept alive prevents that.
 */
export function keepNextTickFast(): void {
  process.nextTick(() => kept.push(executionAsyncResource()));
}
