import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Undo } from '../faults/fault.ts';
import { each, repeater } from './clients.ts';
import { SQL_GRACE_MS } from './freshness.ts';
import type { Tracked } from './ledger.ts';
import type { Recorder } from './recorder.ts';
import type { Shelf } from './shelf.ts';

const READERS = 16;
const WRITERS = 8;
/** More than two instances have connections to the primary. */
const CROWD = 32;
const UNITS = 60;
/** Leaves most of the machine to the reads, which are what can be stale. */
const WRITER_PAUSE_MS = 20;
const SLOW_WRITER_PAUSE_MS = 150;
const VISIT_PAUSE_MS = 50;
/** A change in SQL is overdue before the next one can hide it. */
const SQL_PAUSE_MS = SQL_GRACE_MS + 300;

export interface Traffic {
  /** Edits in SQL race the API's on one product, until it is undone. */
  addSqlEdits(): Undo;
  /** Many writers, each with a product of its own so that no lock spaces them out, until it is undone. */
  addCrowd(): Promise<Undo>;
  /** Many buyers of one product, who queue for its lock, until it is undone. */
  addRush(): Promise<Undo>;
  stop(): Promise<void>;
}

/**
 * Readers and writers on a few hot products. Each client keeps to one instance, so a frozen instance stops only its own.
 * The seed fixes what each client does; how their requests interleave is up to the machine.
 */
export async function startTraffic(recorder: Recorder, shelf: Shelf, seed: number): Promise<Traffic> {
  const { edited, quiet } = shelf;
  // The first two are replaced as the run goes: one sells out, and one is deleted.
  const hot = [await recorder.create(0, UNITS), await recorder.create(1), ...edited, ...Object.values(quiet)];
  const [ON_SALE, SHORT_LIVED] = [0, 1];
  const crowd: Tracked[] = [];
  let visited = 0;

  async function write(instance: number, random: () => number): Promise<Tracked> {
    const [draw, other] = [random(), random()];
    if (draw < 0.7) {
      const product = pick(edited, other);
      await (draw < 0.55 ? recorder.edit(instance, product) : recorder.review(instance, product));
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

  /** The likeliest stale read is the very next one, on another instance. If that one hangs, the writer goes on. */
  const readBack = (writer: number, product: Tracked): Promise<unknown> =>
    Promise.race([recorder.read(writer + 1, product), sleep(SLOW_WRITER_PAUSE_MS)]);

  const repeat = repeater(seed);
  const stops = [
    repeat(0, ...each(READERS, (n, random) => recorder.read(n, pick(hot, random())))),
    repeat(WRITER_PAUSE_MS, ...each(WRITERS, async (n, random) => readBack(n, await write(n, random)))),
    repeat(
      SLOW_WRITER_PAUSE_MS,
      ...each(2, async (n, random) => {
        await recorder.edit(n, pick(edited, random()), true);
        await readBack(n, quiet.listing);
      }),
    ),
    // Reads that need the database: the catalogue in order, and, in case all of that is cached, ids that nobody has asked for.
    repeat(
      VISIT_PAUSE_MS,
      ...each(2, (n, random) => recorder.visit(n, random() < 0.5 ? ++visited : randomInt(1e9, 2e9))),
    ),
    repeat(0, async () => {
      await Promise.allSettled([shelf.renameInSql(), recorder.editInSql(quiet.editedInSql)]);
      await sleep(SQL_PAUSE_MS);
    }),
  ];

  return {
    addSqlEdits: () => repeat(WRITER_PAUSE_MS, (random) => recorder.editInSql(pick(edited, random()))),
    async addCrowd() {
      while (crowd.length < CROWD) crowd.push(await recorder.create(crowd.length));
      return repeat(SLOW_WRITER_PAUSE_MS, ...each(CROWD, (n) => recorder.edit(n, crowd[n] as Tracked)));
    },
    async addRush() {
      const product = await recorder.create(0, 1_000_000);
      return repeat(SLOW_WRITER_PAUSE_MS, ...each(CROWD, (n) => recorder.purchase(n, product, 1, false)));
    },
    async stop() {
      await Promise.all(stops.map((stop) => stop()));
      await recorder.drained();
    },
  };
}

function pick<T>(items: T[], draw: number): T {
  return items[Math.floor(draw * items.length)] as T;
}
