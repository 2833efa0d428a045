import { type TInteger, type TObject, type TString, Type } from 'typebox';

const STRICT = { additionalProperties: false };

/** Postgres can store neither NUL nor half a surrogate pair. This means the same with and without the Unicode flag. */
const STORABLE = '(?:[^\\u0000\\ud800-\\udfff]|[\\ud800-\\udbff][\\udc00-\\udfff])*$';
const text = (maxLength: number, more = {}): TString =>
  Type.String({
    maxLength,
    pattern: `^${STORABLE}`,
    description: 'valid Unicode text with no NUL character.',
    ...more,
  });
const label = (maxLength: number): TString =>
  Type.String({
    maxLength,
    pattern: `^(?=\\s*\\S)${STORABLE}`,
    description: 'valid Unicode text, not blank, with no NUL character.',
  });
const integer = (minimum: number, maximum: number): TInteger => Type.Integer({ minimum, maximum });

// The API reference fills its forms with these examples, so sending one as it stands must do no harm.
const example = (value: unknown): { examples: unknown[] } => ({ examples: [value] });

const productId = (id: string): TObject<{ id: TString }> =>
  Type.Object({
    id: Type.String({ pattern: '^[0-9]{1,15}$', description: 'a whole number of at most 15 digits.', ...example(id) }),
  });
export const ProductId = productId('1');
export const DeletedProductId = productId('999999999');

const product = {
  name: label(300),
  priceCents: integer(0, 2_000_000_000),
  description: Type.Optional(text(20_000)),
  stock: Type.Optional(integer(0, 2_000_000_000)),
};
export const NewProduct = Type.Object(product, {
  ...STRICT,
  ...example({ name: 'Enamel mug', priceCents: 1250, description: 'Holds 350 ml.', stock: 40 }),
});
export const ProductEdit = Type.Partial(Type.Object(product), {
  ...STRICT,
  minProperties: 1,
  ...example({ priceCents: 2499 }),
});
export const Purchase = Type.Object({ quantity: integer(1, 1_000_000) }, { ...STRICT, ...example({ quantity: 1 }) });
export const Review = Type.Object(
  { rating: integer(1, 5), author: label(100), body: text(10_000) },
  { ...STRICT, ...example({ rating: 5, author: 'Sam', body: 'Just as described.' }) },
);

export const PurchaseHeaders = Type.Object({
  'idempotency-key': Type.Optional(
    Type.String({ pattern: '^(?!""$)[ -~]{1,255}$', description: '1 to 255 printable ASCII characters.' }),
  ),
});

export const LSN = /^[0-9A-Fa-f]{1,8}\/[0-9A-Fa-f]{1,8}$/;
export const SearchHeaders = Type.Object({
  'shelflife-lsn': Type.Optional(
    Type.String({ pattern: LSN.source, description: 'the Shelflife-LSN header of an earlier write.' }),
  ),
});
export const SearchQuery = Type.Object({
  q: text(300, example('merino')),
  limit: Type.Optional(
    Type.String({ pattern: '^([1-9][0-9]?|100)$', description: 'a whole number from 1 to 100.', ...example('20') }),
  ),
  cursor: Type.Optional(
    Type.String({
      pattern: '^[12]-[0-9]{1,9}-(1?[0-9]{1,9}|20[0-9]{8}|21[0-3][0-9]{7})$',
      description: 'the "next" value of the page before.',
    }),
  ),
});

const Named = Type.Object({ id: Type.Integer(), name: Type.String() });

export const Written = Type.Object({ id: Type.Integer(), version: Type.Integer() }, example({ id: 1, version: 2 }));

export const SearchResults = Type.Object(
  {
    items: Type.Array(Type.Object({ ...Named.properties, priceCents: Type.Integer() })),
    next: Type.Union([Type.String(), Type.Null()]),
  },
  example({ items: [{ id: 1, name: 'Merino scarf', priceCents: 2499 }], next: '1-12-1' }),
);

const PAGE = {
  id: 1,
  version: 2,
  name: 'Merino scarf',
  description: 'Soft and warm.',
  priceCents: 2499,
  brand: { id: 7, name: 'Northwind' },
  breadcrumb: [{ id: 1, name: 'Clothing' }],
  variants: [{ sku: 'SKU-1-1', colour: 'grey', size: 'M' }],
  images: [{ url: '/images/1-1.jpg', alt: 'A grey scarf' }],
  stock: { available: 40, sold: 2 },
  rating: { count: 1, average: 5 },
  reviews: [{ id: 1, rating: 5, author: 'Sam', body: 'Just as described.', createdAt: '2027-01-04T09:30:00Z' }],
  related: [{ id: 2, name: 'Merino hat' }],
};

/** For the documentation and the tests. Postgres builds the page, and it is sent as it is. */
export const Page = Type.Object(
  {
    ...Written.properties,
    name: Type.String(),
    description: Type.String(),
    priceCents: Type.Integer(),
    brand: Named,
    breadcrumb: Type.Array(Named),
    variants: Type.Array(Type.Object({ sku: Type.String(), colour: Type.String(), size: Type.String() })),
    images: Type.Array(Type.Object({ url: Type.String(), alt: Type.String() })),
    stock: Type.Object({ available: Type.Integer(), sold: Type.Integer() }),
    rating: Type.Object({ count: Type.Integer(), average: Type.Union([Type.Number(), Type.Null()]) }),
    reviews: Type.Array(
      Type.Object({
        id: Type.Integer(),
        rating: Type.Integer(),
        author: Type.String(),
        body: Type.String(),
        createdAt: Type.String(),
      }),
    ),
    related: Type.Array(Named),
  },
  example(PAGE),
);

const ProblemBody = Type.Object(
  {
    type: Type.String(),
    title: Type.String(),
    status: Type.Integer(),
    detail: Type.String(),
    requestId: Type.String(),
  },
  example({
    type: 'about:blank',
    title: 'Not Found',
    status: 404,
    detail: 'There is no such product.',
    requestId: '5f0c2a91-17',
  }),
);

export const PROBLEMS = {
  default: { description: 'An RFC 9457 problem.', content: { 'application/problem+json': { schema: ProblemBody } } },
};
