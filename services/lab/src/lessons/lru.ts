import { predictHitRate, zipf } from '../../../../loadtest/lib/model.ts';
import { ENTRY_OVERHEAD_BYTES, LruMemory } from '../../../api/src/cache/memory.ts';
import type { Load } from '../../../api/src/cache/read-path.ts';
import { noStore } from '../../../api/src/cache/store.ts';
import { loadInOneQuery } from '../../../api/src/catalog/page.ts';
import { Failure } from '../failure.ts';
import { seededRandom } from '../random.ts';
import { type Bar, count, percent, type Step, text, toneOf } from '../report.ts';
import { type Classroom, excerpt, type Lesson, readerWith } from './classroom.ts';

const DAY_SECONDS = 86_400;
const PRODUCTS = 500;
const CAPACITIES = [10, 50, 100, 200, 400];
const [WARM_READS, READS] = [2000, 3000];
/** The tier is bounded in bytes, so pages are padded to one size to give it a capacity in pages. */
const PAGE_BYTES = 4096;

const memoryFor = (capacity: number): LruMemory =>
  new LruMemory(capacity * (PAGE_BYTES + ENTRY_OVERHEAD_BYTES), DAY_SECONDS * 1000);

export const lru: Lesson = async (classroom, { capacity = 2, keys = 'latte,mocha,latte,tea,mocha,latte' }) => {
  // Commas of any script separate keys. Without one, spaces do.
  const asked = keys
    .normalize()
    .split(/[,،，;]/.test(keys) ? /[,،，;\n]/ : /\s/)
    .map((key) => key.trim())
    .filter(Boolean);
  if (asked.length === 0) throw new Failure('Give the keys with commas between them, such as latte,mocha,tea.');
  const { steps, hits, kept } = walk(asked, capacity);
  const curve = [];
  for (const size of CAPACITIES) curve.push(await hitRateAt(classroom, size));

  const ok = curve.every(({ measured, predicted }) => Math.abs(measured - predicted) < 0.04);
  const bars = curve.flatMap(({ capacity, measured, predicted }): Bar[] => [
    { label: `${capacity} pages, measured`, value: measured, text: percent(measured), tone: 'good' },
    { label: 'predicted', value: predicted, text: percent(predicted) },
  ]);
  return {
    ok,
    data: { hits, misses: asked.length - hits, kept, curve },
    blocks: [
      { kind: 'timeline', title: `Room for ${capacity}. The least recently used comes first.`, steps },
      text(`Hits: ${hits}. Misses: ${asked.length - hits}. Kept: ${kept.join(', ')}.`),
      {
        kind: 'bars',
        title: `Hit rate against capacity: ${count(READS)} reads of real pages, Zipf over ${PRODUCTS} products`,
        bars,
      },
      text(
        ok
          ? 'A few popular pages earn most of the hits, and the model says in advance how many.'
          : 'The measurement is over 4 points from the model.',
        toneOf(ok),
      ),
      excerpt('cache/memory.ts', 'constructor('),
    ],
  };
};

function walk(asked: string[], capacity: number): { steps: Step[]; hits: number; kept: string[] } {
  const names = [...new Set(asked)];
  const memory = memoryFor(capacity);
  const copy = { epoch: '', version: 1, loadedAt: Date.now(), body: Buffer.alloc(PAGE_BYTES) };
  const held = (): string[] => memory.ids.map((id) => names[id] as string);

  const steps = asked.map((key): Step => {
    const [oldest, ...others] = held();
    const hit = memory.get(names.indexOf(key), copy) !== undefined;
    if (!hit) memory.put(names.indexOf(key), copy);
    const evicted = !hit && oldest !== undefined && others.length + 1 === capacity ? `, out goes ${oldest}` : '';
    return {
      actor: key,
      text: `${hit ? 'hit' : `miss${evicted}`}: [${held().join(', ')}]`,
      tone: hit ? 'good' : undefined,
    };
  });
  return { steps, hits: steps.filter(({ tone }) => tone).length, kept: held() };
}

async function hitRateAt(
  classroom: Classroom,
  capacity: number,
): Promise<{ capacity: number; measured: number; predicted: number }> {
  const load: Load = async (database, id) => {
    const copy = await loadInOneQuery(database, id);
    return { ...copy, body: Buffer.concat([copy.body], PAGE_BYTES) };
  };
  const read = readerWith(classroom, { memory: memoryFor(capacity), store: noStore, load });
  const products = Math.min(PRODUCTS, await classroom.stack.catalogSize());
  const random = seededRandom(capacity);
  let hits = 0;
  for (let n = -WARM_READS; n < READS; n++) {
    classroom.run.signal.throwIfAborted();
    const { source } = await read(zipf(products, random));
    if (n >= 0 && source === 'memory') hits++;
  }
  const predicted = predictHitRate({
    readsPerSecond: 1000,
    writesPerSecond: 0,
    products,
    skew: 1,
    ttlSeconds: DAY_SECONDS,
    capacity,
  });
  return { capacity, measured: hits / READS, predicted };
}
