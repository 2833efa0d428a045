import { replicaCaughtUp } from '../src/faults/replica.ts';
import type { Stack } from '../src/stack.ts';
import { until } from '../src/until.ts';
import { once, repeatedly } from './stopwatch.ts';

/** Times each kind of request, straight to one instance unless it says otherwise. It changes the catalogue. */
export async function timeRequests(stack: Stack): Promise<void> {
  const api = stack.instance(0);
  const sql = (text: string): Promise<unknown> => stack.primary.query({ text });
  const search = (query: string): Promise<{ next: string }> => api.call('GET', `/search?${query}`);
  // Ids from all over the catalogue, each one once.
  const scattered = (n: number): number => 1 + ((n * 7919) % stack.settings.CATALOG_SIZE);

  await repeatedly('page, cold miss', 2000, (n) => api.page(scattered(n + 1)));
  await repeatedly('page, hit', 2000, () => api.page(1));
  await repeatedly('page, hit, through nginx', 2000, () => stack.gateway.page(1));
  const etag = String((await api.send('GET', '/products/1')).headers.etag);
  await repeatedly('page, 304', 2000, () => api.send('GET', '/products/1', undefined, { 'if-none-match': etag }));
  await repeatedly('price edit', 2000, (n) => api.edit(scattered(n), { priceCents: n }));
  await repeatedly('rename', 200, (n) => api.edit(scattered(n), { name: `Renamed ${n}` }));

  await stack.createProduct('timings', { name: 'Okapi', priceCents: 1 });
  await replicaCaughtUp(stack);
  await repeatedly('search, hit', 2000, () => search('q=shoes'));
  await stack.set({ lists: 'off' });
  await repeatedly('search, a word in one product', 200, () => search('q=okapi'));
  await repeatedly('search, two words in 0.4% of names', 200, () => search('q=merino+sweater'));
  await repeatedly('search, a word in 4% of names', 100, () => search('q=shoes'));
  await repeatedly('search, a word in a quarter of descriptions', 200, () => search('q=repaired'));
  let cursor = '1-0-0';
  for (let page = 0; page < 100; page++) cursor = (await search(`q=repaired&limit=100&cursor=${cursor}`)).next;
  await repeatedly('the same, 10,000 results deep', 200, () => search(`q=repaired&cursor=${cursor}`));

  await sql(
    "INSERT INTO reviews (product_id, rating, author, body) SELECT 3, 1 + n % 5, 'A', 'B' FROM generate_series(1, 50000) n",
  );
  await stack.set({ stage: 'baseline' });
  await repeatedly('page in 8 queries, a few reviews', 1000, () => api.page(10_000));
  await repeatedly('page in 8 queries, 50,000 reviews', 1000, () => api.page(3));
  await stack.set({ stage: 'tuned' });
  await repeatedly('one more review there', 200, () =>
    api.call('POST', '/products/3/reviews', { rating: 5, author: 'A', body: 'B' }),
  );

  await sql('UPDATE products SET brand_id = 1 WHERE id <= 5000');
  await until('the move', async () => (await api.page(5000)).brand.id === 1);
  await once('brand rename over 5,000 products, in SQL', () => sql("UPDATE brands SET name = 'Renamed' WHERE id = 1"));
  await once('from its commit until a cached page shows it', () =>
    until('the rename', async () => (await api.page(5000)).brand.name === 'Renamed'),
  );
}
