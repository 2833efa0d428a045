import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient, ProductPage, Reply } from '../api-client.ts';
import type { Stack } from '../stack.ts';
import type { FinalProduct, ProductHistory, Shown, Write } from './history.ts';

export const OWNER = 'check';

export interface Tracked extends Omit<ProductHistory, 'final'> {
  /** The last body seen. Most reads repeat it, and then share one `Shown`. */
  last?: { text: string; shown: Shown };
}

/** How requests fared, whatever they showed. */
export interface Tally {
  requests: number;
  failed: number;
  slowestMs: number;
}

const BACK_OFF_MS = 25;

/** Sends each kind of operation and writes down what happened. */
export class Recorder {
  readonly products: Tracked[] = [];
  tally: Tally = { requests: 0, failed: 0, slowestMs: 0 };
  readonly #stack: Stack;
  readonly #keyPrefix = randomUUID();
  #marks = 0;

  constructor(stack: Stack) {
    this.#stack = stack;
  }

  /** `units` puts it on sale. */
  async create(instance: number, units?: number): Promise<Tracked> {
    const mark = ++this.#marks;
    const start = performance.now();
    const fields = { name: `Check item ${mark}`, priceCents: mark, description: String(mark), stock: units ?? mark };
    const id = await this.#stack.createProduct(OWNER, fields, this.#stack.instance(instance));
    const write: Write = {
      kind: 'create',
      id,
      mark,
      via: this.#name(instance),
      start,
      end: performance.now(),
      outcome: 'acknowledged',
      version: 1,
    };
    const product = { id, units, reads: [], writes: [write] };
    this.products.push(product);
    return product;
  }

  async read(instance: number, product: Tracked): Promise<void> {
    const start = performance.now();
    const reply = await this.#send(instance, (api) => api.send('GET', `/products/${product.id}`));
    const end = performance.now();
    if (!reply) return;
    if (reply.status === 200 && product.last?.text !== reply.text)
      product.last = { text: reply.text, shown: shownBy(reply.json()) };
    const shown = reply.status === 200 && product.last ? product.last.shown : null;
    product.reads.push({ id: product.id, via: this.#name(instance), start, end, shown });
  }

  edit(instance: number, product: Tracked, rename: boolean): Promise<Write> {
    return this.#write('edit', instance, product, (api, mark) => {
      const fields = {
        priceCents: mark,
        description: String(mark),
        stock: product.units === undefined ? mark : undefined,
      };
      return api.send('PATCH', `/products/${product.id}`, {
        ...fields,
        name: rename ? `Check item ${mark}` : undefined,
      });
    });
  }

  review(instance: number, product: Tracked): Promise<Write> {
    return this.#write('review', instance, product, (api, mark) =>
      api.send('POST', `/products/${product.id}/reviews`, {
        rating: 1 + (mark % 5),
        author: 'Checker',
        body: String(mark),
      }),
    );
  }

  delete(instance: number, product: Tracked): Promise<Write> {
    return this.#write('delete', instance, product, (api) => api.send('DELETE', `/products/${product.id}`));
  }

  /** Tries again through another instance, with the same key, when no answer comes; `twice` does so anyway. */
  async purchase(instance: number, product: Tracked, quantity: number, twice: boolean): Promise<Write> {
    const buy = (api: ApiClient, mark: number): Promise<Reply> =>
      api.send(
        'POST',
        `/products/${product.id}/purchases`,
        { quantity },
        { 'idempotency-key': `${this.#keyPrefix}/${mark}` },
      );
    const write = Object.assign(await this.#write('purchase', instance, product, buy), { quantity });
    if (write.outcome === 'unknown' || (twice && write.outcome === 'acknowledged')) {
      const again = await this.#send(instance + 1, (api) => buy(api, write.mark));
      if (write.outcome === 'unknown' && again?.status === 201)
        Object.assign(write, outcomeOf(again), { end: performance.now() });
    }
    return write;
  }

  async editInSql(product: Tracked): Promise<void> {
    const { id } = product;
    const write = this.#begin('edit', 'SQL', product);
    const [, , , [row]] = await this.#stack.primary.pipeline<[never, never, never, { version: string }, never]>([
      { text: 'BEGIN' },
      {
        text: 'UPDATE products SET price_cents = $2::integer, description = $2::text WHERE id = $1',
        values: [id, write.mark],
      },
      { text: 'UPDATE stock SET available = $2 WHERE product_id = $1', values: [id, write.mark] },
      { text: 'SELECT version FROM page_versions WHERE id = $1', values: [id] },
      { text: 'COMMIT' },
    ]);
    Object.assign(write, { outcome: 'acknowledged', version: Number(row?.version), end: performance.now() });
  }

  /** Adds what the database holds now. Call it once all traffic has ended. */
  async histories(): Promise<ProductHistory[]> {
    const rows = await this.#stack.primary.query<FinalProduct & { id: number }>({
      text: `SELECT own.id,
        (SELECT json_build_object('version', version, 'priceMark', price_cents, 'descriptionMark', description::integer,
                  'available', available, 'sold', sold, 'reviewCount', 0, 'reviewsListed', 0)
         FROM products p JOIN stock ON product_id = p.id JOIN page_versions v ON v.id = p.id WHERE p.id = own.id) AS shown,
        ARRAY(SELECT json_build_object('mark', split_part(idempotency_key, '/', 2)::integer, 'quantity', quantity)
              FROM purchases WHERE product_id = own.id) AS purchases,
        ARRAY(SELECT body::integer FROM reviews WHERE product_id = own.id) AS reviews
        FROM unnest($1::integer[]) WITH ORDINALITY AS own (id, place) ORDER BY place`,
      values: [this.products.map(({ id }) => id)],
    });
    return this.products.map((product, n) => ({ ...product, final: rows[n] as FinalProduct }));
  }

  async #write(
    kind: Write['kind'],
    instance: number,
    product: Tracked,
    request: (api: ApiClient, mark: number) => Promise<Reply>,
  ): Promise<Write> {
    const write = this.#begin(kind, this.#name(instance), product);
    const reply = await this.#send(instance, (api) => request(api, write.mark));
    return Object.assign(write, reply && outcomeOf(reply), { end: performance.now() });
  }

  #begin(kind: Write['kind'], via: string, { id, writes }: Tracked): Write {
    const start = performance.now();
    const write: Write = { kind, id, via, mark: ++this.#marks, start, end: start, outcome: 'unknown' };
    writes.push(write);
    return write;
  }

  /** Undefined when the answer is a server error, or there is none. */
  async #send(instance: number, request: (api: ApiClient) => Promise<Reply>): Promise<Reply | undefined> {
    const { tally } = this;
    const start = performance.now();
    const reply = await request(this.#stack.instance(instance)).catch(() => undefined);
    tally.requests++;
    tally.slowestMs = Math.max(tally.slowestMs, performance.now() - start);
    if (reply && reply.status < 500) return reply;
    tally.failed++;
    await sleep(BACK_OFF_MS);
  }

  #name(instance: number): string {
    return `api-${1 + (instance % this.#stack.instances.length)}`;
  }
}

function outcomeOf(reply: Reply): Pick<Write, 'outcome' | 'version'> {
  if (reply.status >= 400) return { outcome: 'refused' };
  return { outcome: 'acknowledged', version: reply.text ? reply.json<{ version: number }>().version : undefined };
}

function shownBy({ version, priceCents, description, stock, rating, reviews }: ProductPage): Shown {
  return {
    version,
    priceMark: priceCents,
    descriptionMark: Number(description),
    ...stock,
    reviewCount: rating.count,
    reviewsListed: reviews.length,
  };
}
