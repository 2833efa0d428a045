import { ApiClient } from '../api-client.ts';
import { Failure } from '../failure.ts';
import { StalenessJudge } from '../staleness/judge.ts';
import { type Mix, requestsOf } from './workloads.ts';

const CLIENTS = 64;
const [LEAST_REQUESTS, MOST_REQUESTS] = [10_000, 100_000];

export type Probed = {
  staleShare: number;
  probedReads: number;
};

/**
 * Sends the workload through every instance, and gives the share of reads that were older than an acknowledged write.
 * A race can be rare, so it goes on for up to ten times as long while it has found none.
 */
export async function probe(urls: string[], mix: Mix, signal: AbortSignal): Promise<Probed> {
  const judge = new StalenessJudge();
  const apis = urls.map((url) => new ApiClient(url));
  const requests = requestsOf(mix, 2000, MOST_REQUESTS);
  let sent = 0;

  async function read(api: ApiClient, id: number): Promise<void> {
    const began = performance.now();
    const { status, text } = await api.send('GET', `/products/${id}`);
    // An error is not old data. The timed rounds count those.
    if (status === 200) judge.read(id, Number(/"version":(\d+)/.exec(text)?.[1]), began);
  }

  async function edit(api: ApiClient, id: number): Promise<void> {
    const reply = await api.send('PATCH', `/products/${id}`, { priceCents: 999 });
    if (reply.status === 200) judge.write(id, reply.json<{ version: number }>().version, performance.now());
  }

  async function client(api: ApiClient): Promise<void> {
    while (sent < (judge.staleReads > 0 ? LEAST_REQUESTS : MOST_REQUESTS)) {
      signal.throwIfAborted();
      const id = requests[sent++] as number;
      await (id > 0 ? read(api, id) : edit(api, -id));
    }
  }

  await Promise.all(Array.from({ length: CLIENTS }, (_, n) => client(apis[n % apis.length] as ApiClient)));
  if (judge.reads < sent / 2) throw new Failure('Too few reads were answered to judge.');
  return { staleShare: judge.staleShare, probedReads: judge.reads };
}
