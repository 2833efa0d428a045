import type { Logger } from 'pino';

/** Refusals that are further apart than this are separate outages. */
const QUIET_MS = 3000;
/** A crowd's first requests have already waited to be accepted, so holding starts later. */
const CROWD = { perSecond: 200, afterMs: 3000, holdMs: 700 };

/** Notes a 503, and gives the milliseconds for which to hold it back. */
export type Refusals = (error: Error, requestId: string, now?: number) => number;

/**
 * In an outage every request is refused alike, so the log gets its cause once, and its end once with a count.
 * A crowd that asks again at once would spend the processor on refusals, so its refusals are slowed.
 */
export function refusals(log: Logger): Refusals {
  const ongoing = new Map<string, { since: number; refused: number; quiet: NodeJS.Timeout }>();

  function end(detail: string): void {
    log.info({ detail, refused: ongoing.get(detail)?.refused }, 'no longer refusing requests');
    ongoing.delete(detail);
  }

  return ({ message: detail, cause }, requestId, now = performance.now()) => {
    const outage = ongoing.get(detail);
    if (!outage) {
      const { message, code } = Object(cause) as NodeJS.ErrnoException;
      log.warn({ detail, reason: message || code, requestId }, 'refusing requests');
      ongoing.set(detail, { since: now, refused: 1, quiet: setTimeout(end, QUIET_MS, detail).unref() });
      return 0;
    }
    outage.quiet.refresh();
    const lastedMs = now - outage.since;
    const perSecond = (++outage.refused * 1000) / lastedMs;
    return lastedMs > CROWD.afterMs && perSecond > CROWD.perSecond ? CROWD.holdMs : 0;
  };
}
