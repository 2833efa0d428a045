import { setTimeout as sleep } from 'node:timers/promises';
import type { ProductPage } from '../api-client.ts';
import type { Stack } from '../stack.ts';

const OWNER = 'auditor';
/** It keeps out of the way while the guard is on, and hunts harder while it is off. */
const PAUSE_MS = { idle: 500, watching: 1000, hunting: 100 };

export type AuditMode = keyof typeof PAUSE_MS;
/** Keeps these reads out of the hit rate. */
const PROBE = { 'shelflife-probe': 'auditor' };

/**
 * Edits a product of its own while readers race the edits through every instance, and counts each read that began
 * after an acknowledgement yet showed an older version.
 */
export function startAuditor(
  stack: Stack,
  mode: () => AuditMode,
  audit: (reads: number, stale: number) => void,
): () => Promise<void> {
  const stop = new AbortController();
  let id: number | undefined;

  async function round(product: number): Promise<void> {
    let acknowledged = 0;
    let writing = true;

    async function read(instance: number): Promise<void> {
      const floor = acknowledged;
      const page = await stack.instance(instance).call<ProductPage>('GET', `/products/${product}`, undefined, PROBE);
      audit(1, Number(page.version < floor));
    }

    // The first edit empties the cache, so that the second one races a fill.
    async function write(): Promise<void> {
      try {
        for (const instance of [0, 1])
          acknowledged = (await stack.instance(instance).edit(product, { priceCents: 100 + instance })).version;
      } finally {
        writing = false;
      }
      await Promise.all([read(0), read(1)]);
    }

    async function race(instance: number): Promise<void> {
      for (let reads = 0; writing && reads < 4; reads++) await read(instance);
    }

    await Promise.all([write(), race(0), race(1)]);
  }

  const running = (async () => {
    while (!stop.signal.aborted) {
      try {
        if (mode() !== 'idle') {
          id ??= await stack.createProduct(OWNER, { name: 'Auditor’s test item', priceCents: 100 });
          await round(id);
        }
      } catch (error) {
        // An outage is not a stale read. If someone has deleted the product, the next round makes another.
        if ((error as { statusCode?: number }).statusCode === 404) id = undefined;
      }
      await sleep(PAUSE_MS[mode()], undefined, { signal: stop.signal }).catch(() => {});
    }
  })();

  return async () => {
    stop.abort();
    await running;
    await stack.removeProducts(OWNER);
  };
}
