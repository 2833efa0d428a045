import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { SearchResult } from '../../../api/src/catalog/search.ts';
import type { ProductPage } from '../../src/api-client.ts';
import { href } from '../address.ts';
import { money } from '../amounts.ts';
import { Field, Form } from '../form.tsx';
import { type Answer, useAnswer } from '../lab.ts';
import type { Call } from './traces.tsx';

interface SearchProps {
  /** The product that is open, and the words that were searched for. */
  item: string;
  q: string | undefined;
  open: Answer<ProductPage>;
  call: Call;
}

export function Search({ item, q, open, call }: SearchProps): JSX.Element {
  const [typed, setTyped] = useState(q ?? '');
  const [searches, setSearches] = useState(0);
  const [items, setItems] = useState<SearchResult['items']>();
  const { value: found, error } = useAnswer(
    q ?? '',
    async () => q && call<SearchResult>('Search', 'GET', `/search?${new URLSearchParams({ q, limit: '8' })}`),
    searches,
  );
  useLayoutEffect(() => setTyped(q ?? ''), [q]);
  useLayoutEffect(() => setItems(found ? found.items : undefined), [found]);
  // The list follows each later read of a page, or its old price would look like a stale cache.
  useLayoutEffect(() => {
    const gone = open.error?.status === 404;
    setItems((before) => before?.flatMap((one) => (one.id !== Number(item) ? one : gone ? [] : (open.value ?? one))));
  }, [item, open.value, open.error]);

  function search(): void {
    if (typed === q) setSearches(searches + 1);
    else location.hash = href(`shop/${item}`, { q: typed });
  }

  return (
    <aside class="card list">
      <search>
        <Form onValues={search}>
          <Field
            label=""
            aria-label="Search"
            type="search"
            placeholder="merino sweater"
            maxLength={300}
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
          <button type="submit">Search</button>
        </Form>
      </search>
      {error && <p class="bad">{error.message}</p>}
      {items?.length === 0 && <p class="hint">Nothing matches.</p>}
      {items?.map(({ id, name, priceCents }) => (
        <a key={id} href={href(`shop/${id}`, { q })} aria-current={String(id) === item}>
          <b dir="auto">{name}</b>
          <small>{money(priceCents)}</small>
        </a>
      ))}
      <a href={href('shop/new', { q })} aria-current={item === 'new'}>
        + New product
      </a>
    </aside>
  );
}
