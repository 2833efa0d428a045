import { setTimeout as sleep } from 'node:timers/promises';
import type { Stack } from '../stack.ts';
import { SQL_GRACE_MS } from './freshness.ts';
import type { Named } from './history.ts';
import type { Tracked } from './ledger.ts';
import type { Recorder } from './recorder.ts';
import * as sql from './sql.ts';

const EDITED_PRODUCTS = 6;

/** The products that last for the whole check. */
export interface Shelf {
  /** Written all the time. Each has the brand and the department, and lists the next as related. */
  edited: Tracked[];
  /** The API writes to none of these, and each changes in one way only, so that no other write hides a change that was missed. */
  quiet: Record<'listing' | 'ofBrand' | 'inDepartment' | 'rewritten' | 'editedInSql', Tracked>;
  /** Renames the brand and the department, in one transaction. */
  renameInSql(): Promise<void>;
  renameByRewrite(): Promise<void>;
}

/** Makes the check's products, brand and categories, and resolves once every page must show their links. */
export async function stockShelf(stack: Stack, recorder: Recorder): Promise<Shelf> {
  const labels = await sql.createLabels(stack);
  const [brand, department, rewritten]: [Named, Named, Named] = [
    `brand ${labels.brand}`,
    `category ${labels.department}`,
    `category ${labels.rewritten}`,
  ];
  const renameInSql = (): Promise<void> =>
    recorder.renameInSql([brand, department], (mark) => sql.renameTogether(stack, labels, mark));
  const renameByRewrite = (): Promise<void> =>
    recorder.renameInSql([rewritten], (mark) => sql.renameByRewrite(stack, labels, mark));
  await renameInSql();
  await recorder.renameInSql([rewritten], (mark) => sql.renameCategory(stack, labels.rewritten, mark));

  async function link(product: Tracked, links: sql.Links, ...named: Named[]): Promise<Tracked> {
    await sql.link(stack, product.id, links);
    product.linked = [...named, ...(links.related ?? []).map((id): Named => `product ${id}`)];
    return product;
  }

  const edited: Tracked[] = [];
  for (let n = 0; n < EDITED_PRODUCTS; n++) edited.push(await recorder.create(n));
  const ids = edited.map(({ id }) => id);
  for (const [n, product] of edited.entries()) {
    const related = [ids[(n + 1) % ids.length] as number];
    await link(product, { brand: labels.brand, category: labels.shelf, related }, brand, department);
  }
  const quiet = {
    listing: await link(await recorder.create(0), { related: ids }),
    ofBrand: await link(await recorder.create(1), { brand: labels.brand }, brand),
    inDepartment: await link(await recorder.create(0), { category: labels.shelf }, department),
    rewritten: await link(await recorder.create(1), { category: labels.rewritten }, rewritten),
    editedInSql: await recorder.create(0),
  };
  await sleep(SQL_GRACE_MS);
  return { edited, quiet, renameInSql, renameByRewrite };
}
