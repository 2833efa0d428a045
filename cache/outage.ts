import type { Logger } from './types.ts';

/** Logs the cause of an outage once, and its end once. */
export class Outage {
  ongoing = false;
  readonly #log: Logger;
  readonly #messages: [begin: string, end: string];
  readonly #details: object;

  constructor(log: Logger, begin: string, end: string, details: object = {}) {
    this.#log = log;
    this.#messages = [begin, end];
    this.#details = details;
  }

  begin(cause: unknown): void {
    if (!this.ongoing) this.#log.warn({ ...this.#details, reason: reasonOf(cause) }, this.#messages[0]);
    this.ongoing = true;
  }

  end(): void {
    if (this.ongoing) this.#log.info(this.#details, this.#messages[1]);
    this.ongoing = false;
  }
}

/** A refused connection to a name with two addresses has a code and no message. */
export function reasonOf(cause: unknown): string {
  const { message, code } = Object(cause) as { message?: string; code?: string };
  return message || code || String(cause);
}
