// What the checker records. Times are in ms on one monotonic clock.

/** What a page, or the database at the end, shows of a product's own data, which is what its version covers. */
export interface Shown {
  version: number;
  /** An edit writes one number, its mark, to the price, the description and, unless the product is for sale, the stock. */
  priceMark: number;
  descriptionMark: number;
  available: number;
  sold: number;
  reviewCount: number;
  reviewsListed: number;
}

/** Something that has a name, which pages of other products show. */
export type Named = `${'product' | 'brand' | 'category'} ${number}`;

interface Operation {
  id: number;
  /** The instance that was asked, or "SQL". */
  via: string;
  start: number;
  end: number;
}

export interface Read extends Operation {
  /** Null for a 404. */
  shown: Shown | null;
  /** The mark in each name on the page. Renames leave the version alone, so one version can come with different names. */
  names?: Partial<Record<Named, number>>;
}

export interface Write extends Operation {
  kind: 'create' | 'edit' | 'purchase' | 'review' | 'delete' | 'rename';
  /** Unique to this write. */
  mark: number;
  /** `unknown`: no answer came, so it may or may not have happened, then or later. */
  outcome: 'acknowledged' | 'refused' | 'unknown';
  version?: number;
  quantity?: number;
  /** What it gives a name that ends in its mark. */
  renames?: Named[];
}

export interface FinalProduct {
  shown: Shown | null;
  /** The mark of each row in `purchases` and `reviews`. */
  purchases: { mark: number; quantity: number }[];
  reviews: number[];
}

export interface ProductHistory {
  id: number;
  /** The units that it began with, if it is for sale. */
  units?: number;
  /** One read of each content that was seen. */
  reads: Read[];
  writes: Write[];
  final: FinalProduct;
}

export type ViolationKind = 'staleReads' | 'tornPages' | 'lostWrites' | 'oversold';

export interface Violation {
  kind: ViolationKind;
  id: number;
  why: string;
  operations: (Read | Write)[];
}

/** Where a write comes in the order of writes to one thing. Brands and categories have one writer, so its marks serve. */
export function versionOf({ kind, mark, version }: Write): number {
  if (kind === 'delete') return Infinity;
  return kind === 'rename' ? mark : (version as number);
}
