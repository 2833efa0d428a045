// How requests fared, whatever they showed.
import { ApiClient, type Reply } from '../api-client.ts';

export interface Tally {
  requests: number;
  failed: number;
  /** The failures that were not a 503, by status. */
  errors: Record<string, number>;
  slowestMs: number;
  hits: number;
}

export type Tallies = Record<'reads' | 'writes', Tally>;

/** The answers that the checker's requests can earn: not found and sold out are among them. */
export const isAnswer = ({ status }: Reply): boolean => status < 300 || status === 404 || status === 409;

const noTally = (): Tally => ({ requests: 0, failed: 0, errors: {}, slowestMs: 0, hits: 0 });
export const noTallies = (): Tallies => ({ reads: noTally(), writes: noTally() });

/** A client of one instance that counts each request, when it ends, in whichever tallies it has then. */
export class MeteredClient extends ApiClient {
  tallies = noTallies();
  readonly #inFlight = new Set<Promise<unknown>>();

  override send(...request: Parameters<ApiClient['send']>): Promise<Reply> {
    const start = performance.now();
    const sending = super.send(...request);
    const count = (reply?: Reply): void => {
      this.#inFlight.delete(counted);
      const tally = this.tallies[request[0] === 'GET' ? 'reads' : 'writes'];
      tally.requests++;
      tally.slowestMs = Math.max(tally.slowestMs, performance.now() - start);
      if (reply?.headers['cache-status']?.includes('; hit')) tally.hits++;
      if (reply && isAnswer(reply)) return;
      tally.failed++;
      const status = reply?.status ?? 'no answer';
      if (status !== 503) tally.errors[status] = (tally.errors[status] ?? 0) + 1;
    };
    const counted: Promise<void> = sending.then(count, () => count());
    this.#inFlight.add(counted);
    return sending;
  }

  /** Resolves when every request that has been sent so far has ended. */
  async drained(): Promise<void> {
    await Promise.all(this.#inFlight);
  }
}
