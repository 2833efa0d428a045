import { zipf } from '../../../../loadtest/lib/model.ts';
import { ApiClient } from '../api-client.ts';
import { Witness } from '../load/witness.ts';
import { seededRandom } from '../random.ts';

export interface Workload {
  products: number;
  writeShare: number;
}

export const CATALOG_SIZE = 50_000;

export const WORKLOADS = {
  hits: { products: 1000, writeShare: 0 },
  mixed: { products: 1000, writeShare: 0.05 },
  'mixed-wide': { products: CATALOG_SIZE, writeShare: 0.05 },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof WORKLOADS;

/** Product ids by Zipf, negative for an edit. The same seed gives every contender the same requests. */
export function requestsOf({ products, writeShare }: Workload, seed: number, length: number): number[] {
  const random = seededRandom(seed);
  return Array.from({ length }, () => zipf(products, random) * (random() < writeShare ? -1 : 1));
}

const PROBE_CLIENTS = 32;

/** Sends the requests through both instances, and gives the share of reads that were older than an acknowledged write. */
export async function staleShare(urls: string[], requests: number[]): Promise<number> {
  const witness = new Witness();
  const queue = requests.values();

  async function client(api: ApiClient): Promise<void> {
    for (const id of queue) {
      const began = performance.now();
      const reply = await (id > 0
        ? api.send('GET', `/products/${id}`)
        : api.send('PATCH', `/products/${-id}`, { priceCents: 999 }));
      if (reply.status !== 200) continue; // An error is not old data. The timed rounds count those.
      const { version } = reply.json<{ version: number }>();
      if (id > 0) witness.read(id, version, began);
      else witness.write(-id, version, performance.now());
    }
  }

  await Promise.all(
    Array.from({ length: PROBE_CLIENTS }, (_, n) => client(new ApiClient(urls[n % urls.length] as string))),
  );
  return witness.staleReads / witness.reads;
}
