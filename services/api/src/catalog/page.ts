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
  const text = lines.includes(null) ? null : lines.join(BREAK);
  return toPage(id, textOf(id, { version: rows[0]?.version ?? null, text }), uses);
};

export const loadInOneQuery: LoadPage = async (database, id, uses) => toPage(id, await pageText(database, id), uses);

/** A page's JSON, from one statement. Empty when there is no such product. */
export async function pageText(database: Database, id: number): Promise<string> {
  return textOf(id, await database.one<Row>({ ...ONE_QUERY, values: [id] }));
}

function textOf(id: number, { version, text }: Row): string {
  return text === null ? '' : `${firstLine(id, Number(version))}${BREAK}${text}}`;
}

function toPage(id: number, text: string, uses: Uses): Page {
  uses('products', { id });
  if (text === '') return pageOf(0, Buffer.alloc(0));

  const [first, ...lines] = text.slice(0, -1).split(BREAK);
  const shared = (['breadcrumb', 'related'] as const).map((section) => lines[SECTIONS.indexOf(section)]);
  type Links = { version: number; brand: { id: number } } & Record<'breadcrumb' | 'related', { id: number }[]>;
  const { version, brand, breadcrumb, related }: Links = JSON.parse(`${[first, ...shared].join()}}`);
  for (const table of PARTS) uses(table, { product_id: id });
  uses('brands', { id: brand.id });
  uses('categories', { id: breadcrumb.map((category) => category.id) });
  uses('products', { id: related.map((product) => product.id) }, ['name']);
  return pageOf(version, Buffer.from(text));
}

function pageOf(version: number, body: Buffer): Page {
  return { version, hash: hash('sha1', body).slice(0, HASH_LENGTH), body };
}

/** A page's JSON with some sections replaced. The last, which closes the object, is never one that a write returns. */
export function swapLines(text: string, id: number, version: number, changed: Lines): string {
  const [, ...before] = text.split(BREAK);
  return [firstLine(id, version), ...SECTIONS.map((section, n) => changed[section] ?? before[n])].join(BREAK);
}

export function withLines({ body }: Page, id: number, version: number, changed: Lines): Page {
  return pageOf(version, Buffer.from(swapLines(body.toString(), id, version, changed)));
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
