import { once } from 'node:events';
import { within } from '../within.ts';
import type { RedisClient } from './client.ts';
import type { RedisNode } from './node.ts';

const CHECK_MS = 1000;

/** Redis pub/sub. A message may be lost, so nothing may depend on one for more than speed. */
export class Bus {
  readonly #node: RedisNode;
  readonly #subscriber: RedisClient;
  readonly #listeners = new Map<string, (message: string) => void>();
  readonly #check: NodeJS.Timeout;

  constructor(node: RedisNode) {
    this.#node = node;
    this.#subscriber = node.open();
    this.#subscriber.on('error', () => {}); // The node's own connection reports the outage.
    this.#subscriber.on('message', (channel: string, message: string) => {
      try {
        this.#listeners.get(channel)?.(message);
      } catch {
        // Anyone can publish. A message that makes no sense counts as lost.
      }
    });
    this.#subscriber.on('ready', () => this.#subscribe());
    node.onMoved = () => this.#subscriber.disconnect(true);
    // Subscribing again is harmless, and its reply is due: a half-open socket times out and is replaced.
    this.#check = setInterval(() => this.#subscribe(), CHECK_MS);
  }

  /** Call it before `listening`. */
  listen(channel: string, listener: (message: string) => void): void {
    this.#listeners.set(channel, listener);
  }

  /** Resolves when messages are arriving, or when it is clear that they will not for now. */
  async listening(): Promise<void> {
    if (!this.#node.usable) return;
    if (this.#subscriber.status !== 'ready') await within(once(this.#subscriber, 'ready'), CHECK_MS).catch(() => {});
    await within(this.#subscribe(), CHECK_MS);
  }

  publish(channel: string, message: string): void {
    void this.#node.heed('publish', this.#node.client.publish(channel, message));
  }

  close(): void {
    clearInterval(this.#check);
    this.#subscriber.disconnect();
  }

  async #subscribe(): Promise<void> {
    await this.#node.heed('subscribe', this.#subscriber.subscribe(...this.#listeners.keys())).catch(() => {});
  }
}
