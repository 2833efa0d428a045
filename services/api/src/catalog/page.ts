// A page is JSON with one section to a line, after a first line that holds the id and the version.
// JSON strings hold no raw line breaks, so a section can be swapped without parsing anything.
import { hash } from 'node:crypto';
import type { Codec, Uses } from 'shelflife/cache';
import type { Database, Statement } from '../db/database.ts';
import { PAGE_TABLES, PARTS } from './watch.ts';

/** In page order. Each is the SQL function `page_NAME`. */
export const SECTIONS = [
  'product',
  'breadcrumb',
  'variants',
  'images',
  'stock',
  'rating',
  'reviews',
  'related',
] as const;
export type Section = (typeof SECTIONS)[number];
export type Lines = Partial<Record<Section, string>>;

/** One state of a page, ready to send. */
export interface Page {
  version: number;
  /** Of the body, for its ETag. */
  hash: string;
  /** Empty when there is no such product. */
  body: Buffer;
}

/** Reads a page from one snapshot of the database. */
export type LoadPage = (database: Database, id: number, uses: Uses) => Promise<Page>;

interface Row {
  version: string | null;
  /** Null when there is no such product. */
  text: string | null;
}

const HASH_LENGTH = 12;
const BREAK = ',\n';
const VERSION = '(SELECT version FROM products WHERE id = $1) AS version';
const lineOf = (section: Section): string => `(SELECT line FROM page_${section}($1))`;
const firstLine = (id: number, version: number): string => `{"id":${id},"version":${version}`;

const EIGHT_QUERIES = SECTIONS.map((section, n) => ({
  name: `page-${section}`,
  text: `SELECT ${lineOf(section)} AS text${n === 0 ? `, ${VERSION}` : ''}`,
}));
const ONE_QUERY = {
  name: 'page',
  text: `SELECT ${SECTIONS.map(lineOf).join(` || '${BREAK}' || `)} AS text, ${VERSION}`,
};
/** The locks come before the snapshot: a table that is rewritten after it would look empty. */
const BEGIN: Statement = {
  text: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK ${Object.keys(PAGE_TABLES).join(', ')} IN ACCESS SHARE MODE`,
};
const COMMIT: Statement = { text: 'COMMIT' };

/** The transaction gives all 8 queries one snapshot. */
export const loadInEightQueries: LoadPage = async (database, id, uses) => {
  const queries = EIGHT_QUERIES.map((query) => ({ ...query, values: [id] }));
  const rows = (await database.pipeline<Row[]>([BEGIN, ...queries, COMMIT])).slice(1, -1).flat();
  const lines = rows.map(({ text }) => text);
  return toPage(id, { version: rows[0]?.version ?? null, text: lines.includes(null) ? null : lines.join(BREAK) }, uses);
};

export const loadInOneQuery: LoadPage = async (database, id, uses) =>
  toPage(id, await database.one<Row>({ ...ONE_QUERY, values: [id] }), uses);

function toPage(id: number, { version, text }: Row, uses: Uses): Page {
  uses('products', { id });
  if (text === null) return pageOf(0, Buffer.alloc(0));

  const lines = text.split(BREAK);
  const shared = (['breadcrumb', 'related'] as const).map((section) => lines[SECTIONS.indexOf(section)]);
  type Shared = { brand: { id: number } } & Record<'breadcrumb' | 'related', { id: number }[]>;
  const { brand, breadcrumb, related }: Shared = JSON.parse(`{${shared.join()}}`);
  for (const table of PARTS) uses(table, { product_id: id });
  uses('brands', { id: brand.id });
  uses('categories', { id: breadcrumb.map((category) => category.id) });
  uses('products', { id: related.map((product) => product.id) }, ['name']);
  return pageOf(Number(version), Buffer.from(`${firstLine(id, Number(version))}${BREAK}${text}}`));
}

function pageOf(version: number, body: Buffer): Page {
  return { version, hash: hash('sha1', body).slice(0, HASH_LENGTH), body };
}

/** The page with some sections replaced. The last section, which closes the object, is never one that a write returns. */
export function withLines({ body }: Page, id: number, version: number, changed: Lines): Page {
  // As latin1, each byte is one character, so the untouched sections are copied and never decoded.
  const [, ...before] = body.toString('latin1').split(BREAK);
  const lines = SECTIONS.map((section, n) => {
    const line = changed[section];
    return line === undefined ? before[n] : Buffer.from(line).toString('latin1');
  });
  return pageOf(version, Buffer.from([firstLine(id, version), ...lines].join(BREAK), 'latin1'));
}

/** A hit decodes nothing: the body is sent from the bytes that were kept. */
export const pageCodec: Codec<Page> = {
  encode: ({ version, hash, body }) => Buffer.concat([Buffer.from(`${hash}${version}\n`), body]),
  decode(bytes: Buffer) {
    const end = bytes.indexOf(0x0a);
    return {
      version: Number(bytes.toString('latin1', HASH_LENGTH, end)),
      hash: bytes.toString('latin1', 0, HASH_LENGTH),
      body: bytes.subarray(end + 1),
    };
  },
};
