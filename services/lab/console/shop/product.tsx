import type { JSX } from 'preact';
import { count } from '../../src/report.ts';
import { money } from '../amounts.ts';
import { Heading } from '../heading.tsx';
import { Buy, type WriteProps } from './buy.tsx';
import { PriceForm } from './price.tsx';

interface ProductProps extends WriteProps {
  linkTo(id: number): string;
  /** Whether what is running may edit this product. */
  underLoad: boolean;
}

export function Product({ linkTo, underLoad, ...writing }: ProductProps): JSX.Element {
  const { page } = writing;
  const { rating } = page;
  return (
    <div class="product">
      <p class="hint">
        {page.breadcrumb.map(({ name }) => name).join(' › ')} · by {page.brand.name}
      </p>
      <Heading of={page.id}>{page.name}</Heading>
      <p dir="auto">{page.description}</p>
      <div class="row">
        <strong class="price">{money(page.priceCents)}</strong>
        <Buy {...writing} />
      </div>
      <PriceForm {...writing} />
      {underLoad && (
        <p class="hint">
          Loads edit the catalogue’s prices, so this one may change by itself. They leave a new product alone.
        </p>
      )}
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
          <a key={id} class="tag" dir="auto" href={linkTo(id)}>
            {name}
          </a>
        ))}
      </div>
    </div>
  );
}
