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

export type Result = { outcome: 'done' | 'replayed'; id: number; version: number } | { outcome: Refusal };

/** The sections of its own page that a change alters, or undefined if it can alter other pages too. */
export function sectionsChangedBy(change: Change): Section[] | undefined {
  switch (change.kind) {
    case 'purchase':
      return ['stock'];
    case 'review':
      return ['rating', 'reviews'];
    case 'edit':
      if ('name' in change.fields) return undefined;
      return 'stock' in change.fields ? ['product', 'stock'] : ['product'];
    default:
      return undefined;
  }
}
