// A page is JSON with one section to a line, after a first line that holds the id and the version.
// JSON strings hold no raw line breaks, so a section can be swapped without parsing anything.
import type { Copy } from '../cache/copy.ts';
import type { Load } from '../cache/read-path.ts';
import type { Patch } from '../cache/write-path.ts';
import type { Statement } from '../db/database.ts';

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

interface Row {
  epoch: string;
  version: string;
  /** Null when there is no such product. */
  text: string | null;
}

const STAMP =
  '(SELECT epoch FROM page_epoch), coalesce((SELECT version FROM page_versions WHERE id = $1), 0) AS version';
const lineOf = (section: Section): string => `(SELECT line FROM page_${section}($1))`;
const firstLine = (id: number, version: number): string => `{"id":${id},"version":${version}`;
const BREAK = ',\n';

const EIGHT_QUERIES = SECTIONS.map((section, n) => ({
  name: `page-${section}`,
  text: `SELECT ${lineOf(section)} AS text${n === 0 ? `, ${STAMP}` : ''}`,
}));
const ONE_QUERY = { name: 'page', text: `SELECT ${SECTIONS.map(lineOf).join(` || '${BREAK}' || `)} AS text, ${STAMP}` };
const BEGIN: Statement = { text: 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY' };
const COMMIT: Statement = { text: 'COMMIT' };

/** The transaction gives all 8 queries one snapshot. */
export const loadInEightQueries: Load = async (database, id) => {
  const queries = EIGHT_QUERIES.map((query) => ({ ...query, values: [id] }));
  const rows = (await database.pipeline<Row[]>([BEGIN, ...queries, COMMIT])).flat();
  const product = rows[0] as Row;
  return toCopy(id, { ...product, text: product.text && rows.map((row) => row.text).join(BREAK) });
};

export const loadInOneQuery: Load = async (database, id) =>
  toCopy(id, await database.one<Row>({ ...ONE_QUERY, values: [id] }));

function toCopy(id: number, { epoch, version, text }: Row): Copy {
  const body = text === null ? '' : `${firstLine(id, Number(version))}${BREAK}${text}}`;
  return { epoch, version: Number(version), loadedAt: Date.now(), body: Buffer.from(body) };
}

/** Replaces `sections` with `lines`. The last section, which closes the object, is never one that a write returns. */
export function swapSections(id: number, sections: Section[], lines: string[]): Patch {
  return (previous, version) => {
    // As latin1, each byte is one character, so the untouched sections are copied and never decoded.
    const page = previous.toString('latin1').split(BREAK);
    page[0] = firstLine(id, version);
    sections.forEach((section, n) => {
      page[1 + SECTIONS.indexOf(section)] = Buffer.from(lines[n] as string).toString('latin1');
    });
    return Buffer.from(page.join(BREAK), 'latin1');
  };
}
