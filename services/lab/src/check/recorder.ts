import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient, Reply } from '../api-client.ts';
import type { Stack } from '../stack.ts';
import type { Named, Write } from './history.ts';
import { Ledger, type Tracked } from './ledger.ts';
import { isAnswer, MeteredClient } from './meter.ts';
import { editProduct, nameWith } from './sql.ts';

export const OWNER = 'check';

const BACK_OFF_MS = 25;

type Request = (api: ApiClient, mark: number) => Promise<Reply>;

/** Sends each kind of operation, and tells the ledger what happened. */
export class Recorder {
  readonly ledger = new Ledger();
  readonly clients: MeteredClient[];
  readonly #stack: Stack;
  readonly #keyPrefix = randomUUID();

  constructor(stack: Stack) {
    this.#stack = stack;
    this.clients = stack.instances.map(({ url }) => new MeteredClient(url, stack.settings.ADMIN_TOKEN));
  }

  /** `units` puts it on sale. */
  async create(instance: number, units?: number): Promise<Tracked> {
    const write = this.ledger.begin('create', this.#name(instance));
    const { mark } = write;
    const fields = { name: nameWith(mark), priceCents: mark, description: String(mark), stock: units ?? mark };
    return this.ledger.created(write, await this.#stack.createProduct(OWNER, fields, this.#client(instance)), units);
  }

  /** True if it was answered. */
  async read(instance: number, product: Tracked): Promise<boolean> {
    const start = performance.now();
    const reply = await this.visit(instance, product.id);
    if (reply) this.ledger.read(product, this.#name(instance), start, reply.status === 404 ? null : reply.text);
    return reply !== undefined;
  }

  /** A read of any product, which is only timed. */
  visit(instance: number, id: number): Promise<Reply | undefined> {
    return this.#send(instance, (api) => api.send('GET', `/products/${id}`));
  }

  edit(instance: number, product: Tracked, rename = false): Promise<Write> {
    const write = this.ledger.begin(
      'edit',
      this.#name(instance),
      product,
      rename ? [`product ${product.id}`] : undefined,
    );
    return this.#complete(write, instance, (api, mark) =>
      api.send('PATCH', `/products/${product.id}`, {
        priceCents: mark,
        description: String(mark),
        stock: product.units === undefined ? mark : undefined,
        name: rename ? nameWith(mark) : undefined,
      }),
    );
  }

  review(instance: number, product: Tracked): Promise<Write> {
    return this.#complete(this.ledger.begin('review', this.#name(instance), product), instance, (api, mark) =>
      api.send('POST', `/products/${product.id}/reviews`, {
        rating: 1 + (mark % 5),
        author: 'Checker',
        body: String(mark),
      }),
    );
  }

  delete(instance: number, product: Tracked): Promise<Write> {
    const write = this.ledger.begin('delete', this.#name(instance), product);
    return this.#complete(write, instance, (api) => api.send('DELETE', `/products/${product.id}`));
  }

  /** Tries again through another instance, with the same key, when no answer comes; `twice` does so anyway. */
  async purchase(instance: number, product: Tracked, quantity: number, twice: boolean): Promise<Write> {
    const write = Object.assign(this.ledger.begin('purchase', this.#name(instance), product), { quantity });
    const key = { 'idempotency-key': `${this.#keyPrefix}/${write.mark}` };
    const buy = (api: ApiClient): Promise<Reply> =>
      api.send('POST', `/products/${product.id}/purchases`, { quantity }, key);
    const { outcome } = await this.#complete(write, instance, buy);
    if (outcome === 'unknown' || (twice && outcome === 'acknowledged')) {
      const again = await this.#send(instance + 1, buy);
      if (outcome === 'unknown' && again?.status === 201) this.ledger.end(write, 'acknowledged', versionIn(again));
    }
    return write;
  }

  /** One that fails stays on record as unanswered. */
  async editInSql(product: Tracked): Promise<void> {
    const write = this.ledger.begin('edit', 'SQL', product);
    const version = await editProduct(this.#stack, product.id, write.mark).catch(() => undefined);
    if (version !== undefined) this.ledger.end(write, 'acknowledged', version);
  }

  async renameInSql(things: Named[], rename: (mark: number) => Promise<void>): Promise<void> {
    const write = this.ledger.begin('rename', 'SQL', undefined, things);
    await rename(write.mark);
    this.ledger.end(write, 'acknowledged');
  }

  /** Resolves when every request that has been sent so far has ended. */
  async drained(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.drained()));
  }

  async #complete(write: Write, instance: number, request: Request): Promise<Write> {
    const reply = await this.#send(instance, (api) => request(api, write.mark));
    if (!reply) return this.ledger.end(write, 'unknown');
    return reply.status < 400
      ? this.ledger.end(write, 'acknowledged', versionIn(reply))
      : this.ledger.end(write, 'refused');
  }

  /** Undefined when it failed. */
  async #send(instance: number, request: (api: ApiClient) => Promise<Reply>): Promise<Reply | undefined> {
    const reply = await request(this.#client(instance)).catch(() => undefined);
    if (reply && isAnswer(reply)) return reply;
    await sleep(BACK_OFF_MS);
  }

  #client(instance: number): MeteredClient {
    return this.clients[instance % this.clients.length] as MeteredClient;
  }

  #name(instance: number): string {
    return `api-${1 + (instance % this.clients.length)}`;
  }
}

const versionIn = (reply: Reply): number | undefined =>
  reply.text ? reply.json<{ version: number }>().version : undefined;
