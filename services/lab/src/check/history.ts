// What the checker records. Times are in ms on one monotonic clock.

/** What a page, or the database at the end, shows of one product. */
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
}

export interface Write extends Operation {
  kind: 'create' | 'edit' | 'purchase' | 'review' | 'delete';
  /** Unique to this write. */
  mark: number;
  /** `unknown`: no answer came, so it may or may not have happened, then or later. */
  outcome: 'acknowledged' | 'refused' | 'unknown';
  version?: number;
  quantity?: number;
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
  reads: Read[];
  writes: Write[];
  final: FinalProduct;
}
