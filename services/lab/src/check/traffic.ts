import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../random.ts';
import type { Recorder, Tracked } from './recorder.ts';

const READERS = 16;
const WRITERS = 8;
const HOT_PRODUCTS = 6;
const UNITS = 60;
/** Leaves most of the machine to the reads, which are what can be stale. */
const WRITER_PAUSE_MS = 20;

export interface Traffic {
  /** Edits made straight in SQL join the mix until the returned function is called. */
  addSqlEdits(): () => Promise<void>;
  stop(): Promise<void>;
}

/**
 * Readers and writers on a few hot products. Each client keeps to one instance, so a frozen instance stops only its own.
 * The seed fixes what each client does; how their requests interleave is up to the machine.
 */
export async function startTraffic(recorder: Recorder, seed: number): Promise<Traffic> {
  const edited: Tracked[] = [];
  for (let n = 0; n < HOT_PRODUCTS; n++) edited.push(await recorder.create(n));
  // The last two are replaced as the run goes: one sells out, and one is deleted.
  const hot = [...edited, await recorder.create(0, UNITS), await recorder.create(1)];
  const [ON_SALE, SHORT_LIVED] = [HOT_PRODUCTS, HOT_PRODUCTS + 1];

  async function write(instance: number, random: () => number): Promise<Tracked> {
    const [draw, other] = [random(), random()];
    if (draw < 0.7) {
      const product = pick(edited, other);
      await (draw < 0.55 ? recorder.edit(instance, product, draw < 0.05) : recorder.review(instance, product));
      return product;
    }
    const place = draw < 0.97 ? ON_SALE : SHORT_LIVED;
    const product = hot[place] as Tracked;
    if (place === ON_SALE) {
      const { outcome } = await recorder.purchase(instance, product, 1 + Math.floor(other * 3), draw < 0.75);
      if (outcome !== 'refused' || other > 0.2) return product;
    } else {
      await recorder.delete(instance, product);
      await recorder.read(instance + 1, product);
    }
    // A create that fails leaves the old product in its place.
    hot[place] = await recorder.create(instance, product.units).catch(() => product);
    return hot[place];
  }

  function client(number: number, step: (random: () => number) => Promise<unknown>): () => Promise<void> {
    const random = seededRandom(seed + number);
    let going = true;
    const done = (async () => {
      while (going) await step(random);
    })();
    return () => {
      going = false;
      return done;
    };
  }

  const readers = Array.from({ length: READERS }, (_, n) =>
    client(n, (random) => recorder.read(n, pick(hot, random()))),
  );
  const writers = Array.from({ length: WRITERS }, (_, n) =>
    client(READERS + n, async (random) => {
      const product = await write(n, random);
      // The likeliest stale read is the very next one, on another instance.
      await recorder.read(n + 1, product);
      await sleep(random() * 2 * WRITER_PAUSE_MS);
    }),
  );

  return {
    // On a product that nothing else writes to, so that no barrier announces the change for it.
    addSqlEdits() {
      const created = recorder.create(0);
      return client(READERS + WRITERS, async () => {
        const product = await created.catch(() => undefined);
        for (const target of [product, edited[0]]) if (target) await recorder.editInSql(target).catch(() => {});
        await sleep(WRITER_PAUSE_MS);
        if (product) await Promise.all([recorder.read(0, product), recorder.read(1, product)]);
      });
    },
    async stop() {
      await Promise.all([...readers, ...writers].map((stop) => stop()));
    },
  };
}

function pick<T>(items: T[], draw: number): T {
  return items[Math.floor(draw * items.length)] as T;
}
