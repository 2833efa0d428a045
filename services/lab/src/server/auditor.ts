import { setTimeout as sleep } from 'node:timers/promises';
import type { ProductPage } from '../api-client.ts';
import type { Stack } from '../stack.ts';
import { StalenessJudge } from '../staleness/judge.ts';

const OWNER = 'auditor';
/** It keeps out of the way while the guard is on, and hunts harder while it is off. */
const PAUSE_MS = { idle: 500, watching: 1000, hunting: 100 };

export type AuditMode = keyof typeof PAUSE_MS;
/** Keeps these reads out of the hit rate. */
const PROBE = { 'shelflife-probe': 'auditor' };

/** Edits a product of its own while readers race the edits through every instance, and counts the stale reads. */
export function startAuditor(
  stack: Stack,
  mode: () => AuditMode,
  audit: (reads: number, stale: number) => void,
): () => Promise<void> {
  const stop = new AbortController();
  let id: number | undefined;

  async function round(product: number): Promise<void> {
    const judge = new StalenessJudge();
    let writing = true;

    async function read(instance: number): Promise<void> {
      const began = performance.now();
      const page = await stack.instance(instance).call<ProductPage>('GET', `/products/${product}`, undefined, PROBE);
      audit(1, judge.read(product, page.version, began) ? 1 : 0);
    }

    // The first edit empties the cache, so that the second one races a fill.
    async function write(): Promise<void> {
      try {
        for (const instance of [0, 1]) {
          const { version } = await stack.instance(instance).edit(product, { priceCents: 100 + instance });
          judge.write(product, version, performance.now());
        }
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
