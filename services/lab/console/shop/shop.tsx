import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ProductPage } from '../../src/api-client.ts';
import type { ShopFront } from '../../src/server/shop-routes.ts';
import { href, replace } from '../address.ts';
import { Button } from '../form.tsx';
import { Heading } from '../heading.tsx';
import { get, useAnswer, type ViewProps } from '../lab.ts';
import { NewProduct } from './new-product.tsx';
import { Product } from './product.tsx';
import { Search } from './search.tsx';
import { Traces, useTraces } from './traces.tsx';

export function Shop({ state, address, act }: ViewProps): JSX.Element {
  const [item = ''] = address.items;
  const { q } = address.query;
  const isProduct = /^\d{1,15}$/.test(item);
  const linkTo = (id: number): string => href(`shop/${id}`, { q });

  const { call, traces } = useTraces();
  const [reads, setReads] = useState(0);
  const readAgain = (): void => setReads((before) => before + 1);
  const open = useAnswer(
    item,
    async () => (isProduct ? call<ProductPage>('Read the page', 'GET', `/products/${item}`) : undefined),
    reads,
  );
  const front = useAnswer(item ? 'catalogue' : 'showpiece', () => get<ShopFront>('/shop'));
  useEffect(() => {
    if (!item && front.value) replace(linkTo(front.value.showpiece));
  });

  function body(): JSX.Element {
    if (item === 'new') return <NewProduct call={call} act={act} onCreated={(id) => (location.hash = linkTo(id))} />;
    if (open.error?.status === 404 || (item && !isProduct)) {
      return (
        <>
          <Heading of={item}>There is no such product</Heading>
          <p>
            It has been deleted, or never was. <a href={href('shop', { q })}>Open another</a>.
          </p>
        </>
      );
    }
    const { value: page, error = item ? undefined : front.error } = open;
    if (!page) return <p class={error ? 'bad' : 'hint'}>{error?.message ?? 'Reading…'}</p>;
    const underLoad = state.run !== null && page.id <= (front.value?.generated ?? 0);
    return <Product key={page.id} {...{ page, call, act, linkTo, underLoad }} onWritten={readAgain} />;
  }

  return (
    <main class="split shop">
      <Search item={item} q={q} open={open} call={call} />
      <article class="card">{body()}</article>
      <aside class="card traces" aria-label="Who answered" aria-live="polite">
        <Button off={!isProduct} onClick={readAgain}>
          Read the page again
        </Button>
        <Traces traces={traces} />
      </aside>
    </main>
  );
}
