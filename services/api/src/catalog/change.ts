import type { Section } from './page.ts';

export interface ProductFields {
  name?: string;
  description?: string;
  priceCents?: number;
  stock?: number;
}

/** Conditions on the page's current state: lists of "EPOCH-VERSION", or "*". */
export interface Preconditions {
  ifMatch?: string[];
  ifNoneMatch?: string[];
}

type ToProduct = Preconditions & { id: number };

/** One write, in the form that the SQL function `write_product` takes. */
export type Change =
  | { kind: 'create'; id?: undefined; fields: ProductFields }
  | (ToProduct & { kind: 'edit'; fields: ProductFields })
  | (ToProduct & { kind: 'delete' })
  | (ToProduct & { kind: 'purchase'; fields: { quantity: number }; idempotencyKey?: string })
  | (ToProduct & { kind: 'review'; fields: { rating: number; author: string; body: string } });

export type Refusal = 'not-found' | 'sold-out' | 'precondition-failed' | 'key-reused';

/** Whether the change can alter other products' pages. */
export function reachesOtherPages(change: Change): boolean {
  return change.kind === 'create' || change.kind === 'delete' || 'name' in change.fields;
}

/** The sections of its own page that a change alters, or undefined if the page has to be loaded afresh. */
export function sectionsChangedBy(change: Change): Section[] | undefined {
  switch (change.kind) {
    case 'purchase':
      return ['stock'];
    case 'review':
      return ['rating', 'reviews'];
    case 'edit':
      // A product may list itself as related, so a new name can show in a second section.
      if ('name' in change.fields) return undefined;
      return 'stock' in change.fields ? ['product', 'stock'] : ['product'];
    default:
      return undefined;
  }
}
