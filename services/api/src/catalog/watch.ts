import type { InstallOptions, Watch } from 'shelflife/cache';
import type { Database } from '../db/database.ts';

/** The tables whose rows belong to one product's page. */
export const PARTS = ['variants', 'images', 'stock', 'reviews', 'review_counts', 'related_products'];

/** Every table that a page reads. */
export const PAGE_TABLES: Watch = {
  // A related product shows only its name, and a search result only that and its price.
  products: ['id', { by: 'id', columns: ['name'] }, { by: 'id', columns: ['name', 'price_cents'] }],
  brands: ['id'],
  categories: ['id'],
  ...Object.fromEntries(PARTS.map((table) => [table, ['product_id']])),
};

/** What `connect` needs to follow the catalogue. The library goes in the shop's own schema, so it needs no further grant. */
export async function catalogOptions(primary: Database): Promise<InstallOptions & { watch: Watch }> {
  const { schema } = await primary.one<{ schema: string }>({
    text: "SELECT nspname AS schema FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = 'products'::regclass",
  });
  return { name: 'shop', schema, watch: { ...PAGE_TABLES, product_search: [] } };
}
