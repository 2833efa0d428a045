import type { ProductPage } from '../api-client.ts';
import { Freshness } from './freshness.ts';
import type { FinalProduct, Named, ProductHistory, Read, Shown, Violation, Write } from './history.ts';
import { judge } from './judge.ts';
import { markIn } from './sql.ts';

const EXAMPLES_KEPT = 3;

export interface Tracked extends Omit<ProductHistory, 'final'> {
  /** What its page must name. */
  linked: Named[];
  /** The contents that `reads` has. */
  seen: Set<string>;
  /** The last body seen. Most reads repeat it, and are not parsed again. */
  last?: Pick<Read, 'shown' | 'names'> & { body: string | null };
}

/** Writes down what happened, and counts what broke a promise. Its memory grows with the writes, and not the reads. */
export class Ledger {
  readonly products: Tracked[] = [];
  readonly counts = { reads: 0, writes: 0, staleReads: 0, tornPages: 0, lostWrites: 0, oversold: 0 };
  /** Acknowledged changes that reach other pages. */
  readonly renames = { api: 0, sql: 0 };
  /** The first violations. */
  readonly examples: Violation[] = [];
  readonly #freshness = new Freshness();
  #marks = 0;

  /** Starts a write, with a mark of its own. It counts as unanswered until `end`. */
  begin(kind: Write['kind'], via: string, product?: Tracked, renames?: Named[]): Write {
    const start = performance.now();
    const write: Write = {
      kind,
      id: product?.id ?? 0,
      via,
      mark: ++this.#marks,
      start,
      end: start,
      outcome: 'unknown',
      renames,
    };
    product?.writes.push(write);
    this.#freshness.sent(write);
    return write;
  }

  end(write: Write, outcome: Write['outcome'], version?: number): Write {
    Object.assign(write, { outcome, version, end: performance.now() });
    if (outcome !== 'unknown') this.counts.writes++;
    if (outcome !== 'acknowledged') return write;
    this.#freshness.acknowledged(write);
    if (write.renames && write.kind !== 'create') this.renames[write.via === 'SQL' ? 'sql' : 'api']++;
    return write;
  }

  created(write: Write, id: number, units?: number): Tracked {
    const product: Tracked = { id, units, reads: [], writes: [write], linked: [], seen: new Set() };
    this.products.push(product);
    this.#freshness.sent(Object.assign(write, { id, renames: [`product ${id}`] }));
    this.end(write, 'acknowledged', 1);
    return product;
  }

  /** `body` is null for a 404. */
  read(product: Tracked, via: string, start: number, body: string | null): void {
    const operation = { id: product.id, via, start, end: performance.now() };
    const repeated = product.last?.body === body;
    this.counts.reads++;
    try {
      if (!repeated) product.last = { body, ...(body === null ? { shown: null } : contentsOf(body, product.id)) };
    } catch {
      const why = `The answer is not this product's page: ${JSON.stringify(body?.slice(0, 80))}`;
      this.#note({ kind: 'tornPages', id: product.id, why, operations: [] });
      return;
    }
    const read: Read = { ...operation, shown: product.last?.shown ?? null, names: product.last?.names };
    this.#note(this.#freshness.read(read, product.linked));
    if (repeated) return;
    const content = JSON.stringify(read.shown);
    if (!product.seen.has(content)) product.reads.push(read);
    product.seen.add(content);
  }

  /** Judges the rest, given what the database holds of each product once all traffic has ended. */
  close(finals: FinalProduct[]): void {
    for (const [n, product] of this.products.entries())
      for (const violation of judge({ ...product, final: finals[n] as FinalProduct })) this.#note(violation);
  }

  #note(violation: Violation | undefined): void {
    if (!violation) return;
    this.counts[violation.kind]++;
    const isNew = !this.examples.some(({ id, why }) => id === violation.id && why === violation.why);
    if (isNew && this.examples.length < EXAMPLES_KEPT) this.examples.push(violation);
  }
}

function contentsOf(body: string, id: number): Pick<Read, 'shown' | 'names'> {
  const page: ProductPage = JSON.parse(body);
  const { version, priceCents, description, stock, rating, reviews, brand, breadcrumb, related } = page;
  if (page.id !== id || !Number.isInteger(version)) throw new TypeError('Not the page that was asked for.');
  const shown: Shown = {
    version,
    priceMark: priceCents,
    descriptionMark: Number(description),
    ...stock,
    reviewCount: rating.count,
    reviewsListed: reviews.length,
  };
  const names = Object.entries({ brand: [brand], category: breadcrumb, product: related }).flatMap(([kind, things]) =>
    things.map(({ id, name }) => [`${kind} ${id}`, markIn(name)]),
  );
  return { shown, names: Object.fromEntries(names) };
}
