import { quantile } from '../src/report.ts';

export const show = (what: string, figure: string): void => console.log(`${what.padEnd(56)}${figure}`);

export async function msOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function once(what: string, work: () => Promise<unknown>): Promise<void> {
  show(what, `${((await msOf(work)) / 1000).toFixed(2)} s`);
}

/** One at a time. The first third warms up and is not counted. */
export async function repeatedly(what: string, times: number, work: (n: number) => Promise<unknown>): Promise<void> {
  const ms: number[] = [];
  for (let n = 0; n < 1.5 * times; n++) ms.push(await msOf(() => work(n)));
  const [median, p99] = [0.5, 0.99].map((share) => quantile(ms.slice(-times), share).toFixed(2));
  show(what, `${median} ms, p99 ${p99} ms`);
}

export async function inParallel(clients: number, times: number, work: (n: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const client = async (): Promise<void> => {
    while (next < times) await work(next++);
  };
  await Promise.all(Array.from({ length: clients }, client));
}
