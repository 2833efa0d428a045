import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Switches } from '../../../../api/src/switches/switches.ts';
import { type K6Result, runK6UntilStopped } from '../../load/k6.ts';
import { loadReport } from '../../load/report.ts';
import { count, type Report, table, text } from '../../report.ts';
import type { Run } from '../../run/run.ts';
import type { Stack } from '../../stack.ts';
import { duration, share, some } from '../words.ts';
import { forecast, lanesOf, ontoCatalog } from './plan.ts';

export interface ReplayOptions {
  requests: number[];
  rate: number;
}

/** The charts' measured hit rate is over this long, so the predicted one is too. */
const WINDOW_SECONDS = 6;
const AGREEMENT = 0.01;

/** Plays the requests at the stage in force, from an empty cache, and gives the hit rate beside its prediction. */
export async function replay(stack: Stack, run: Run, { requests: pages, rate }: ReplayOptions): Promise<Report> {
  const [{ stage, switches }, catalogSize] = await Promise.all([stack.switches(), stack.catalogSize()]);
  const requests = ontoCatalog(pages, catalogSize);
  const predicted = forecast(requests, rate, catalogSize, switches);
  const pageCount = pages.reduce((most, page) => Math.max(most, Math.abs(page)), 0);
  const seconds = requests.length / rate;

  await emptyCache(stack, switches);
  run.say(
    `k6 is replaying ${some(requests.length, 'request')} at ${count(rate)} a second, from an empty cache.`,
    seconds,
  );
  const result = await play(stack, run, requests, rate, (sent) => {
    const predictedHitRate = predicted(sent - WINDOW_SECONDS * rate, sent);
    if (predictedHitRate !== undefined) run.offer({ rate, active: Math.min(pageCount, catalogSize), predictedHitRate });
  });

  const report = loadReport('replay', result);
  const hitRate = result.value('cache_hits', 'rate');
  const predictedHitRate = predicted(0, result.stopped ? result.value('http_reqs', 'count') : requests.length) ?? null;
  const gap = Math.abs(hitRate - (predictedHitRate ?? 0));
  const notes = [
    pageCount > catalogSize &&
      `The log needs ${count(pageCount)} pages and the catalogue has ${count(catalogSize)}, so some share a product, which raises both figures. A larger CATALOG_SIZE keeps them apart.`,
    result.seconds > 1.1 * seconds + 2 &&
      `It took ${count(result.seconds)} s in place of ${count(seconds)}, so more copies may have expired than predicted. Try a lower --rate.`,
  ];
  return {
    ...report,
    data: { ...report.data, predictedHitRate, stage, ttlSeconds: switches.ttlSeconds, pages: pageCount, catalogSize },
    conclusion:
      report.conclusion &&
      `${report.conclusion} Its hit rate is ${(100 * gap).toFixed(2)} points from the prediction` +
        (gap <= AGREEMENT
          ? '.'
          : ', which takes Redis to be on, with room for every page, and to have no other traffic.'),
    blocks: [
      table(
        ['stage', 'TTL', 'pages', 'predicted hit rate', 'measured hit rate'],
        [
          [
            stage,
            duration(switches.ttlSeconds),
            count(pageCount),
            predictedHitRate === null ? '-' : share(predictedHitRate),
            share(hitRate),
          ],
        ],
      ),
      ...notes.flatMap((note) => (note ? [text(note)] : [])),
      ...report.blocks,
    ],
  };
}

/** An instance's memory goes when its switch is turned off. Redis is emptied meanwhile, so neither refills the other. */
async function emptyCache(stack: Stack, { memory }: Switches): Promise<void> {
  await stack.restoringSwitches(async () => {
    if (memory === 'on') await stack.set({ memory: 'off' });
    await stack.flushRedis();
  });
}

/** `onDue` hears twice a second how many of the requests should have been sent. */
async function play(
  stack: Stack,
  run: Run,
  requests: number[],
  rate: number,
  onDue: (requests: number) => void,
): Promise<K6Result> {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'shelflife-replay-'));
  let ticker: NodeJS.Timeout | undefined;
  try {
    const plan = join(folder.path, 'plan.json');
    await writeFile(plan, JSON.stringify(lanesOf(requests, Math.min(Math.ceil(rate / 5) + 10, 500))));
    const settings = { PLAN: plan, RATE: rate, DURATION_SECONDS: Math.ceil(requests.length / rate) };
    return await runK6UntilStopped(stack, run, 'replay', settings, () => {
      const startedAt = performance.now();
      ticker = setInterval(() => onDue(Math.round(((performance.now() - startedAt) / 1000) * rate)), 500);
    });
  } finally {
    clearInterval(ticker);
  }
}
