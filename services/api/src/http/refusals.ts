import type { Logger } from 'pino';

/** Refusals that are further apart than this are separate outages. */
const QUIET_MS = 3000;

/** In an outage every request is refused alike, so the log gets its cause once, and its end once with a count. */
export function refusalLog(log: Logger): (error: Error, requestId: string) => void {
  const ongoing = new Map<string, { refused: number; quiet: NodeJS.Timeout }>();

  function end(detail: string): void {
    log.info({ detail, refused: ongoing.get(detail)?.refused }, 'no longer refusing requests');
    ongoing.delete(detail);
  }

  return ({ message: detail, cause }, requestId) => {
    const outage = ongoing.get(detail);
    if (outage) {
      outage.refused++;
      outage.quiet.refresh();
    } else {
      const { message, code } = Object(cause) as NodeJS.ErrnoException;
      log.warn({ detail, reason: message || code, requestId }, 'refusing requests');
      ongoing.set(detail, { refused: 1, quiet: setTimeout(end, QUIET_MS, detail).unref() });
    }
  };
}
