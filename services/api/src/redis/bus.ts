import type { RedisClient } from './connect.ts';

const CHECK_MS = 1000;

/** Redis pub/sub. A message may be lost, so nothing may depend on one for more than speed. */
export class Bus {
  readonly #publisher: RedisClient;
  readonly #subscriber: RedisClient;
  readonly #listeners = new Map<string, (message: string) => void>();
  readonly #check: NodeJS.Timeout;

  constructor(publisher: RedisClient, subscriber: RedisClient) {
    this.#publisher = publisher;
    this.#subscriber = subscriber;
    subscriber.on('message', (channel: string, message: string) => {
      try {
        this.#listeners.get(channel)?.(message);
      } catch {
        // Anyone can publish. A message that makes no sense counts as lost.
      }
    });
    subscriber.on('ready', () => this.#subscribe());
    // Subscribing again is harmless, and its reply is due: a half-open socket times out and is replaced.
    this.#check = setInterval(() => this.#subscribe(), CHECK_MS);
  }

  listen(channel: string, listener: (message: string) => void): void {
    this.#listeners.set(channel, listener);
    this.#subscribe();
  }

  publish(channel: string, message: string): void {
    this.#publisher.publish(channel, message).catch(() => {});
  }

  close(): void {
    clearInterval(this.#check);
  }

  #subscribe(): void {
    if (this.#listeners.size > 0) this.#subscriber.subscribe(...this.#listeners.keys()).catch(() => {});
  }
}
