import type { FastifyRequest } from 'fastify';
import type { Logger } from 'pino';

/** Waits for `work`, which fills in `spent`. If that is slow, it logs where the time went, under the request's id. */
export type Trace = <T>(request: FastifyRequest, spent: Record<string, number>, work: Promise<T>) => Promise<T>;

/** Under overload every request is slow alike. */
const LINES_A_SECOND = 50;

export function tracer(log: Logger, thresholdMs: number): Trace {
  let [second, lines] = [0, 0];

  return ({ id, method, url }, spent, work) => {
    const began = performance.now();
    return work.finally(() => {
      const now = performance.now();
      if (now - began < thresholdMs) return;
      if (Math.floor(now / 1000) !== second) [second, lines] = [Math.floor(now / 1000), 0];
      if (++lines > LINES_A_SECOND) return;
      const spentMs = Object.fromEntries(Object.entries(spent).map(([step, ms]) => [step, Number(ms.toFixed(1))]));
      log.info({ requestId: id, method, url, ms: Math.round(now - began), spentMs }, 'slow request');
    });
  };
}
