import type { JSX } from 'preact';
import { useCallback, useEffect, useState } from 'preact/hooks';
import type { SearchResult } from '../../api/src/catalog/search.ts';
import type { ProductPage } from '../src/api-client.ts';
import { Field, onSubmit } from './form.tsx';
import { send, type ViewProps } from './lab.ts';
import { money, Product } from './product.tsx';

interface Trace {
  request: string;
  source: string;
  ms: string;
  queries?: string;
}

const ANSWERED_BY: Record<string, string> = {
  memory: 'Memory',
  redis: 'Redis',
  shared: 'A shared load',
  replica: 'Replica',
  primary: 'Primary',
  write: 'Primary',
};

export function Shop({ act }: ViewProps): JSX.Element {
  const [page, setPage] = useState<ProductPage>();
  const [found, setFound] = useState<SearchResult['items']>();
  const [traces, setTraces] = useState<Trace[]>([]);

  /** Calls the API, and notes what its Server-Timing header says. */
  const call = useCallback(async <T,>(request: string, method: string, path: string, body?: object): Promise<T> => {
    const response = await send(method, `/shop${path}`, body);
    const [, source = '', ms = '', queries] =
      /^(\w+);dur=([\d.]+)(?:, queries;desc=(\d+))?/.exec(response.headers.get('server-timing') ?? '') ?? [];
    setTraces((before) => [{ request, source, ms, queries }, ...before].slice(0, 7));
    return response.json();
  }, []);
  const open = useCallback(
    async (id: number): Promise<void> => setPage(await call('Read the page', 'GET', `/products/${id}`)),
    [call],
  );
  useEffect(() => act(() => open(1)), [act, open]);

  function write(id: number, request: string, method: string, path: string, body: object): void {
    act(() => call(request, method, `/products/${id}${path}`, body).finally(() => open(id)));
  }
  async function search(words = ''): Promise<void> {
    setFound(
      (await call<SearchResult>('Search', 'GET', `/search?${new URLSearchParams({ q: words, limit: '8' })}`)).items,
    );
  }

  return (
    <main class="split shop">
      <aside class="card list">
        <search>
          <form onSubmit={onSubmit(({ q }) => act(() => search(q)))}>
            <Field label="" aria-label="Search" name="q" type="search" placeholder="merino sweater" maxLength={300} />
            <button type="submit">Search</button>
          </form>
        </search>
        {found?.length === 0 && <p class="hint">Nothing matches.</p>}
        {found?.map(({ id, name, priceCents }) => (
          <button key={id} type="button" aria-pressed={id === page?.id} onClick={() => act(() => open(id))}>
            <b dir="auto">{name}</b>
            <small>{money(priceCents)}</small>
          </button>
        ))}
      </aside>
      <article class="card">
        {page && (
          <Product
            page={page}
            onOpen={(id) => act(() => open(id))}
            onBuy={() => write(page.id, 'Buy one', 'POST', '/purchases', { quantity: 1 })}
            onPrice={(priceCents) => write(page.id, 'Edit the price', 'PATCH', '', { priceCents })}
          />
        )}
      </article>
      <aside class="card traces" aria-label="Who answered" aria-live="polite">
        <button type="button" disabled={!page} onClick={() => page && act(() => open(page.id))}>
          Read the page again
        </button>
        {traces.map(({ request, source, ms, queries }, n) => (
          <p key={n} class={`trace ${source}`}>
            <small>{request}</small>
            <b>{ANSWERED_BY[source]}</b> {Number(ms).toFixed(Number(ms) < 1 ? 2 : 1)} ms
            {queries && `, ${queries} ${queries === '1' ? 'query' : 'queries'}`}
          </p>
        ))}
      </aside>
    </main>
  );
}
