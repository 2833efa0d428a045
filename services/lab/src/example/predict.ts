import { MIX, mixAt, predictHitRate } from '../../../../loadtest/lib/model.ts';
import type { Switches } from '../../../api/src/switches/switches.ts';
import { count, percent, type Report, table, text } from '../report.ts';
import type { Offered } from '../run/run.ts';

/** The model's hit rate for the worked example's mix under these switches, unless the run has its own. */
export function predictFor(
  { rate, active, predictedHitRate }: Offered,
  switches: Pick<Switches, 'cache' | 'memory' | 'refresh' | 'ttlSeconds'>,
): number {
  if (predictedHitRate !== undefined) return predictedHitRate;
  if (switches.cache === 'off' && switches.memory === 'off') return 0;
  return predictHitRate({ ...mixAt(rate, active, switches.ttlSeconds), refresh: switches.refresh === 'on' });
}

const ASSUMPTION =
  'The model assumes that requests are independent. Real visitors come back to a page soon after they first see it, so ' +
  'real hit rates are often much higher. "shelflife predict --log FILE" replays your own log instead.';

export interface PredictOptions {
  rate: number;
  writeShare: number;
  searchShare?: number;
  catalog: number;
  skew: number;
  ttl: number;
  cacheSize?: number;
}

export function predict({
  rate,
  writeShare,
  searchShare = MIX.searches,
  catalog,
  skew,
  ttl,
  cacheSize,
}: PredictOptions): Report {
  const readsPerSecond = rate * (1 - writeShare - searchShare);
  const workload = {
    readsPerSecond,
    writesPerSecond: rate * writeShare,
    products: catalog,
    skew,
    ttlSeconds: ttl,
    capacity: cacheSize,
  };
  const [hitRate, hitRateWithRefresh] = [predictHitRate(workload), predictHitRate({ ...workload, refresh: true })];
  const row = (name: string, share: number): string[] => [name, percent(share), count(readsPerSecond * (1 - share))];
  const room = cacheSize ? `room for ${count(cacheSize)} pages` : 'room for every page';
  return {
    ok: true,
    data: { hitRate, hitRateWithRefresh, workload, assumption: ASSUMPTION },
    blocks: [
      text(
        `${count(readsPerSecond)} page reads and ${count(workload.writesPerSecond)} writes a second over ${count(catalog)} products, skew ${skew}, a ${ttl} s TTL and ${room}.`,
      ),
      table(
        ['on a write', 'predicted hit rate', 'misses a second'],
        [row('delete the copy (cached)', hitRate), row('refresh the copy (tuned)', hitRateWithRefresh)],
      ),
      text(ASSUMPTION),
    ],
  };
}
