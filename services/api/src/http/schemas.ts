import { type TInteger, type TString, Type } from 'typebox';

const STRICT = { additionalProperties: false };

/** Postgres can store neither NUL nor half a surrogate pair. */
const STORABLE = '[^\\u0000\\p{Cs}]*$';
const text = (maxLength: number): TString =>
  Type.String({ maxLength, pattern: `^${STORABLE}`, description: 'valid Unicode text with no NUL character.' });
const label = (maxLength: number): TString =>
  Type.String({
    maxLength,
    pattern: `^(?=\\s*\\S)${STORABLE}`,
    description: 'valid Unicode text, not blank, with no NUL character.',
  });
const integer = (minimum: number, maximum: number): TInteger => Type.Integer({ minimum, maximum });

export const ProductId = Type.Object({
  id: Type.String({ pattern: '^[0-9]{1,15}$', description: 'a whole number of at most 15 digits.', examples: ['1'] }),
});

export const NewProduct = Type.Object(
  {
    name: label(300),
    priceCents: integer(0, 2_000_000_000),
    description: Type.Optional(text(20_000)),
    stock: Type.Optional(integer(0, 2_000_000_000)),
  },
  STRICT,
);
export const ProductEdit = Type.Partial(NewProduct, { ...STRICT, minProperties: 1 });
export const Purchase = Type.Object({ quantity: integer(1, 1_000_000) }, STRICT);
export const Review = Type.Object({ rating: integer(1, 5), author: label(100), body: text(10_000) }, STRICT);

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
  q: text(300),
  limit: Type.Optional(Type.String({ pattern: '^([1-9][0-9]?|100)$', description: 'a whole number from 1 to 100.' })),
  cursor: Type.Optional(
    Type.String({
      pattern: '^[12]-[0-9]{1,9}-(1?[0-9]{1,9}|20[0-9]{8}|21[0-3][0-9]{7})$',
      description: 'the "next" value of the page before.',
    }),
  ),
});

const Named = Type.Object({ id: Type.Integer(), name: Type.String() });

export const Written = Type.Object({ id: Type.Integer(), version: Type.Integer() });

export const SearchResults = Type.Object({
  items: Type.Array(Type.Object({ ...Named.properties, priceCents: Type.Integer() })),
  next: Type.Union([Type.String(), Type.Null()]),
});

/** For the documentation and the tests. Postgres builds the page, and it is sent as it is. */
export const Page = Type.Object({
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
});

const ProblemBody = Type.Object({
  type: Type.String(),
  title: Type.String(),
  status: Type.Integer(),
  detail: Type.String(),
  requestId: Type.String(),
});

export const PROBLEMS = {
  default: { description: 'An RFC 9457 problem.', content: { 'application/problem+json': { schema: ProblemBody } } },
};
