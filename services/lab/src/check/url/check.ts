// Looks for stale reads in any JSON service. It needs no stack.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../failure.ts';
import type { Report } from '../../report.ts';
import { type BareRun, unlessStopped } from '../../run/run.ts';
import type { UrlOptions } from './arguments.ts';
import { Item } from './item.ts';
import { Probe } from './probe.ts';
import { type PutBack, report } from './report.ts';
import { excerpt, Service } from './service.ts';

const DEFAULTS = { rate: 50, seconds: 10, allowStale: 0 };
const MOST = { rate: 5000, seconds: 3600 };
const SWEEPS_BETWEEN_WRITES = 4;
/** Reads go on for this long past the allowed staleness, while a URL lacks the last marker. */
const WATCH_MS = 2000;

export async function checkUrl(run: BareRun, given: UrlOptions): Promise<Report> {
  const options = { ...DEFAULTS, ...given };
  requireSense(options);
  const { url, ids, field, write, rate, seconds, allowStale } = options;
  const service = new Service(options);
  const pace = pacer(rate);
  const items: Item[] = [];
  try {
    for (const id of ids) {
      await pace(url.length, run.signal);
      items.push(await Item.open(service, options, id));
    }
    // A marker there would move the item to another address, where its value could not be put back.
    if (items.every(({ id, markers }) => String(markers.valueOf(0)) === id))
      throw new Failure(`${field} holds the id itself. Name another field, or add an id for which it differs.`);
    run.say(
      `This writes to ${field} of these ids, by ${write.method} through ${url[0]}, and then puts their values back:`,
    );
    for (const { id, original } of items) run.say(`  ${id}: ${excerpt(original, Infinity)}`);
    for (const item of items) {
      await pace(3, run.signal);
      await item.rehearse();
    }

    run.say(`Writing and reading, at up to ${rate} requests a second.`, seconds);
    const probe = new Probe(url, items, allowStale);
    const exercised = await Promise.allSettled(items.map((item) => unlessStopped(run, exercise(item, probe))));
    const putBack = await Promise.all(items.filter(({ touched }) => touched).map(restore));
    const crashed = exercised.find((outcome) => outcome.status === 'rejected');
    if (crashed) throw crashed.reason;
    return report({ options, items, probe, putBack, stopped: run.signal.aborted });
  } finally {
    await service.close();
  }

  async function exercise(item: Item, probe: Probe): Promise<void> {
    const writing = AbortSignal.timeout(seconds * 1000);
    const turn = (requests: number): Promise<void> => pace(requests, run.signal);
    const sweep = (): Promise<void> => turn(url.length).then(() => probe.sweep(item));
    do {
      await turn(2 + 2 * url.length);
      // The first write empties the cache, so that the second races the reads that fill it.
      await probe.write(item);
      await Promise.all([probe.sweep(item), probe.write(item)]);
      await probe.sweep(item);
      for (let n = 0; n < SWEEPS_BETWEEN_WRITES; n++) await sweep();
    } while (!writing.aborted && !probe.foreign);
    const watching = AbortSignal.timeout(Math.ceil(allowStale) + WATCH_MS);
    while (!watching.aborted && !probe.foreign && !probe.isSettled(item)) await sweep();
  }

  async function restore(item: Item): Promise<PutBack> {
    await pace(2 + url.length);
    const failure = await item.restore().catch((error) => String(error.cause?.message ?? error.message));
    if (failure) return { item, failure, stillMarkedAt: [], otherChanges: [] };
    const stillMarkedAt = await item.stillMarkedAt();
    return { item, stillMarkedAt, otherChanges: (await item.otherChanges()).map(({ name }) => name) };
  }
}

/** A write that did not name the id would go to something that the user did not name. */
function requireSense({ read, write, body, rate, seconds }: UrlOptions & typeof DEFAULTS): void {
  if (!read.path.includes('{id}')) throw new Failure("--read needs {id} in its path, such as 'GET /items/{id}'.");
  if (!write.path.includes('{id}') && !body?.includes('{id}'))
    throw new Failure("--write needs {id} in its path, such as 'PATCH /items/{id}', or in --body.");
  if (body !== undefined && !body.includes('{value}'))
    throw new Failure(`--body needs {value} where the marker goes, such as '{"price": {value}}'.`);
  if (rate > MOST.rate) throw new Failure(`--rate is at most ${MOST.rate}.`);
  if (seconds > MOST.seconds) throw new Failure(`--seconds is at most ${MOST.seconds}.`);
}

/** Gives turns in order, so that all callers together send at most `rate` requests a second. */
function pacer(rate: number): (requests: number, signal?: AbortSignal) => Promise<void> {
  let queue: Promise<unknown> = Promise.resolve();
  let freeAt = 0;
  return (requests, signal) => {
    const turn = queue.then(async () => {
      signal?.throwIfAborted();
      const waitMs = freeAt - performance.now();
      if (waitMs > 0) await sleep(waitMs, undefined, { signal });
      // A timer that fires a little late does not lower the rate.
      freeAt = Math.max(freeAt, performance.now() - 5) + (requests * 1000) / rate;
    });
    queue = turn.catch(() => {});
    return turn;
  };
}
