import type { JSX } from 'preact';
import type { ProductPage } from '../src/api-client.ts';
import { count } from '../src/report.ts';
import { Field, onSubmit } from './form.tsx';

export const money = (cents: number): string =>
  (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

interface ProductProps {
  page: ProductPage;
  onOpen(id: number): void;
  onBuy(): void;
  onPrice(cents: number): void;
}

export function Product({ page, onOpen, onBuy, onPrice }: ProductProps): JSX.Element {
  const { rating, stock } = page;
  return (
    <div class="product">
      <p class="hint">
        {page.breadcrumb.map(({ name }) => name).join(' › ')} · by {page.brand.name}
      </p>
      <h2 class="question" dir="auto">
        {page.name}
      </h2>
      <p dir="auto">{page.description}</p>
      <div class="row">
        <strong class="price">{money(page.priceCents)}</strong>
        <button type="button" class="main" disabled={stock.available === 0} onClick={onBuy}>
          Buy one
        </button>
        <span>{stock.available === 0 ? 'Sold out' : `${count(stock.available)} in stock`}</span>
        <form
          key={`${page.id}/${page.priceCents}`}
          onSubmit={onSubmit(({ price }) => onPrice(Math.round(Number(price) * 100)))}
        >
          <Field
            label="New price, $"
            name="price"
            type="number"
            min={0}
            step={0.01}
            defaultValue={(page.priceCents / 100).toFixed(2)}
          />
          <button type="submit">Save</button>
        </form>
      </div>
      <div class="row">
        {page.variants.map(({ sku, colour, size }) => (
          <span key={sku} class="tag">
            {colour}, {size}
          </span>
        ))}
      </div>
      <h3>
        {rating.average === null
          ? 'No reviews yet'
          : `★ ${rating.average.toFixed(1)} from ${count(rating.count)} ${rating.count === 1 ? 'review' : 'reviews'}`}
      </h3>
      {page.reviews.map((review) => (
        <p key={review.id} class="review">
          <span class="stars" role="img" aria-label={`${review.rating} of 5`}>
            {'★'.repeat(review.rating).padEnd(5, '☆')}
          </span>{' '}
          <bdi>
            <b>{review.author}</b>
          </bdi>{' '}
          <bdi>{review.body}</bdi>
        </p>
      ))}
      {page.related.length > 0 && <h3>Related</h3>}
      <div class="row">
        {page.related.map(({ id, name }) => (
          <button key={id} type="button" dir="auto" onClick={() => onOpen(id)}>
            {name}
          </button>
        ))}
      </div>
    </div>
  );
}
