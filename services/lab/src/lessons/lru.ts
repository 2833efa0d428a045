import type { Cache } from 'shelflife/cache';
import { predictHitRate, zipf } from '../../../../loadtest/lib/model.ts';
import { loadInOneQuery } from '../../../api/src/catalog/page.ts';
import { seededRandom } from '../random.ts';
import { type Bar, count, percent, text } from '../report.ts';
import type { Classroom, Lesson, Pages } from './classroom.ts';
import { listed, splitKeys, walk } from './lru-walk.ts';
import { explain } from './terms.ts';

const DAY_SECONDS = 86_400;
const PRODUCTS = 500;
const CAPACITIES = [10, 50, 100, 200, 400];
const [WARM_READS, READS] = [2000, 3000];
/** The memory tier is bounded in bytes, so pages are padded to one size to give it a capacity in pages. */
const PAGE_BYTES = 16_384;
const TOLERANCE = 0.04;

interface Size {
  capacity: number;
  measured: number;
  predicted: number;
}

export const lru: Lesson = async (classroom, { capacity = 2, keys = 'latte,mocha,latte,tea,mocha,latte' }) => {
  const { steps, hits, misses, kept } = walk(splitKeys(keys), capacity);
  const part =
    steps.length < hits + misses ? ` These are the first ${steps.length} reads of ${count(hits + misses)}.` : '';
  classroom.show(
    explain('hit', 'LRU'),
    { kind: 'timeline', title: `Room for ${count(capacity)}. The least recently used comes first.${part}`, steps },
    text(`Hits: ${count(hits)}. Misses: ${count(misses)}. Kept: ${listed(kept)}.`),
  );
  const curve: Size[] = [];
  classroom.record({ hits, misses, kept, curve });

  const products = Math.min(PRODUCTS, await classroom.stack.catalogSize());
  try {
    for await (const size of hitRates(classroom, products)) curve.push(size);
  } finally {
    const title = `Hit rate against capacity: ${count(READS)} reads of real pages, by Zipf over ${products} products`;
    if (curve.length > 0) classroom.show(explain('Zipf'), { kind: 'bars', title, bars: curve.flatMap(barsOf) });
  }

  const gap = Math.max(...curve.map(({ measured, predicted }) => Math.abs(measured - predicted)));
  const told = ({ capacity, measured }: Size): string => `${percent(measured, 0)} with room for ${capacity}`;
  const conclusion = [
    `A full cache throws away what has gone unread the longest. With room for ${count(capacity)}, it answered ${count(hits)} of your ${count(hits + misses)} reads.`,
    `Of reads of ${products} real pages, a few of them very popular, it answered ${told(curve[1] as Size)} and ${told(curve.at(-1) as Size)}.`,
    `The prediction was out by ${percent(gap)} of reads at worst${gap < TOLERANCE ? '' : `, and should be within ${percent(TOLERANCE, 0)}`}.`,
  ];
  return { ok: gap < TOLERANCE, conclusion: conclusion.join(' ') };
};

const barsOf = ({ capacity, measured, predicted }: Size): Bar[] => [
  { label: `${capacity} pages, measured`, value: measured, text: percent(measured), tone: 'good' },
  { label: 'predicted', value: predicted, text: percent(predicted) },
];

async function* hitRates(classroom: Classroom, products: number): AsyncGenerator<Size> {
  const padded = classroom.newPages({ ttlSeconds: DAY_SECONDS, redis: false }, async (id, uses) => {
    const page = await loadInOneQuery(classroom.stack.primary, id, uses);
    return { ...page, body: Buffer.concat([page.body], PAGE_BYTES) };
  });
  const withMemory = (memoryMb: number): Promise<Cache> => classroom.newInstance({ memoryMb });
  const scales = await withMemory(1);
  await padded(scales).get(1);
  const pageMb = scales.status().memoryBytes / 2 ** 20;
  await scales.close();

  for (const [done, capacity] of CAPACITIES.entries()) {
    classroom.step(`Reading with room for ${capacity} pages (${done + 1} of ${CAPACITIES.length})`);
    const instance = await withMemory((capacity + 0.5) * pageMb);
    const measured = await hitRate(padded(instance), products, capacity, classroom.run.signal);
    await instance.close();
    const traffic = { readsPerSecond: 1000, writesPerSecond: 0, products, skew: 1, ttlSeconds: DAY_SECONDS };
    yield { capacity, measured, predicted: predictHitRate({ ...traffic, capacity }) };
  }
}

async function hitRate(pages: Pages, products: number, seed: number, signal: AbortSignal): Promise<number> {
  const random = seededRandom(seed);
  let hits = 0;
  for (let n = -WARM_READS; n < READS; n++) {
    signal.throwIfAborted();
    const { source } = await pages.read(zipf(products, random));
    if (n >= 0 && source === 'memory') hits++;
  }
  return hits / READS;
}
