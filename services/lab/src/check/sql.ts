// Everything that the checker says to the database. It changes only rows that it made.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stack } from '../stack.ts';
import { until } from '../until.ts';
import type { FinalProduct } from './history.ts';

/** The version of the product `p`. */
const VERSION = 'p.version';
/** The brands and categories that the checker made, so that they are removed even if the lab is killed. */
const LABELS = 'CREATE TABLE IF NOT EXISTS lab.labels (brand_id integer, category_id integer)';
/** Long enough for reads to queue behind the rewrite, with snapshots from before it. */
const REWRITE_OPEN_MS = 300;
const STILL_REFERENCED = '23503';

export interface Labels {
  brand: number;
  /** Above `shelf`. */
  department: number;
  shelf: number;
  /** A category that only a rewrite of the table renames. */
  rewritten: number;
}

export interface Links {
  brand?: number;
  category?: number;
  related?: number[];
}

export const nameWith = (mark: number): string => `Check item ${mark}`;
export const markIn = (name: string): number => Number(name.split(' ').at(-1));

export async function createLabels({ primary }: Stack): Promise<Labels> {
  await primary.query({ text: LABELS });
  return primary.one<Labels>({
    text: `WITH brand AS (INSERT INTO brands (name) VALUES ($1) RETURNING id),
                department AS (INSERT INTO categories (name) VALUES ($1) RETURNING id),
                shelf AS (INSERT INTO categories (name, parent_id) SELECT $1, id FROM department RETURNING id),
                rewritten AS (INSERT INTO categories (name) VALUES ($1) RETURNING id),
                claims AS (INSERT INTO lab.labels SELECT id, NULL FROM brand
                           UNION ALL SELECT NULL, id FROM (TABLE department UNION TABLE shelf UNION TABLE rewritten) own)
           SELECT (TABLE brand) AS brand, (TABLE department) AS department, (TABLE shelf) AS shelf, (TABLE rewritten) AS rewritten`,
    values: [nameWith(0)],
  });
}

/** Call it once the lab's products are gone. If a user has put something under one of these, they all stay. */
export async function removeLabels({ primary }: Stack): Promise<void> {
  const text = `WITH brand AS (DELETE FROM brands WHERE id IN (SELECT brand_id FROM lab.labels))
                DELETE FROM categories WHERE id IN (SELECT category_id FROM lab.labels)`;
  await primary.query({ text: LABELS });
  await primary.query({ text }).catch((error) => (error.code === STILL_REFERENCED ? [] : Promise.reject(error)));
  await primary.query({ text: 'DELETE FROM lab.labels' });
}

export async function link({ primary }: Stack, id: number, { brand, category, related = [] }: Links): Promise<void> {
  await primary.pipeline([
    {
      text: 'UPDATE products SET brand_id = coalesce($2, brand_id), category_id = coalesce($3, category_id) WHERE id = $1',
      values: [id, brand, category],
    },
    {
      text: `INSERT INTO related_products (product_id, related_id, position)
             SELECT $1, * FROM unnest($2::integer[]) WITH ORDINALITY`,
      values: [id, related],
    },
  ]);
}

/** Gives the version that the edit made. */
export async function editProduct({ primary }: Stack, id: number, mark: number): Promise<number> {
  const [, , , [row]] = await primary.pipeline<[never, never, never, { version: string }, never]>([
    { text: 'BEGIN' },
    { text: 'UPDATE products SET price_cents = $2::integer, description = $2::text WHERE id = $1', values: [id, mark] },
    { text: 'UPDATE stock SET available = $2 WHERE product_id = $1', values: [id, mark] },
    { text: `SELECT ${VERSION} AS version FROM products p WHERE id = $1`, values: [id] },
    { text: 'COMMIT' },
  ]);
  return Number(row?.version);
}

export async function renameTogether({ primary }: Stack, { brand, department }: Labels, mark: number): Promise<void> {
  await primary.query({
    text: 'WITH brand AS (UPDATE brands SET name = $3 WHERE id = $1) UPDATE categories SET name = $3 WHERE id = $2',
    values: [brand, department, nameWith(mark)],
  });
}

export async function renameCategory({ primary }: Stack, id: number, mark: number): Promise<void> {
  await primary.query({ text: 'UPDATE categories SET name = $2 WHERE id = $1', values: [id, nameWith(mark)] });
}

/** Rewrites all of `categories`, which fires no trigger. Every other row is written back as it was. */
export async function renameByRewrite({ primary }: Stack, { rewritten }: Labels, mark: number): Promise<void> {
  await until(
    'the lock on categories',
    async () => {
      const client = await primary.pool.connect();
      try {
        // Pages queue behind a waiting ALTER, so it never waits long.
        await client.query(`BEGIN; SET LOCAL lock_timeout = '200ms';
        ALTER TABLE categories ALTER name TYPE text USING CASE id WHEN ${rewritten} THEN '${nameWith(mark)}' ELSE name END`);
        await sleep(REWRITE_OPEN_MS);
        return await client.query('COMMIT');
      } finally {
        client.release(true);
      }
    },
    5000,
  );
}

/** What the database holds of each product, in order. */
export function finalProducts({ primary }: Stack, ids: number[]): Promise<FinalProduct[]> {
  return primary.query<FinalProduct>({
    text: `SELECT
      (SELECT json_build_object('version', ${VERSION}, 'priceMark', price_cents, 'descriptionMark', description::integer,
                'available', available, 'sold', sold, 'reviewCount', 0, 'reviewsListed', 0)
       FROM products p JOIN stock ON product_id = p.id WHERE p.id = own.id) AS shown,
      ARRAY(SELECT json_build_object('mark', split_part(idempotency_key, '/', 2)::integer, 'quantity', quantity)
            FROM purchases WHERE product_id = own.id) AS purchases,
      ARRAY(SELECT body::integer FROM reviews WHERE product_id = own.id) AS reviews
      FROM unnest($1::integer[]) WITH ORDINALITY AS own (id, place) ORDER BY place`,
    values: [ids],
  });
}
