import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ProductPage } from '../../src/api-client.ts';
import { count } from '../../src/report.ts';
import { Button } from '../form.tsx';
import type { Act, Failed } from '../lab.ts';
import type { Call } from './traces.tsx';

/** A purchase takes this long at least, so that a double tap or a bouncing key is one purchase. */
const SETTLE_MS = 500;

/** `crypto.randomUUID` is missing on a plain http address that is not this machine's. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

export interface WriteProps {
  page: ProductPage;
  call: Call;
  act: Act;
  /** The page may have changed. */
  onWritten(): void;
}

/** A purchase keeps its Idempotency-Key, over a reload too, until its outcome is known. So trying again never buys two. */
export function Buy({ page: { id, stock }, call, act, onWritten }: WriteProps): JSX.Element {
  const slot = `purchase of ${id}`;
  const [underWay, setUnderWay] = useState(false);
  const [outcome, setOutcome] = useState('');
  const unknown = !underWay && sessionStorage.getItem(slot) !== null;

  async function buy(): Promise<void> {
    const earlierKey = sessionStorage.getItem(slot);
    const key = earlierKey ?? newKey();
    const settled = new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    sessionStorage.setItem(slot, key);
    setUnderWay(true);
    setOutcome('');
    try {
      await call('Buy one', 'POST', `/products/${id}/purchases`, { quantity: 1 }, { 'idempotency-key': key });
      sessionStorage.removeItem(slot);
      setOutcome('Bought one.');
    } catch (error) {
      const { status } = error as Failed;
      if (status === 0 || status >= 500) return;
      // Any other refusal says nothing of an earlier try.
      const noneLeft = status === 404 || status === 409;
      if (noneLeft || !earlierKey) sessionStorage.removeItem(slot);
      if (!noneLeft) throw error;
      setOutcome('Not bought: none was left.');
    } finally {
      onWritten();
      void settled.then(() => setUnderWay(false));
    }
  }

  return (
    <>
      <Button
        class="main"
        off={underWay || (stock.available === 0 && !unknown)}
        onClick={({ detail }) => detail < 2 && act(buy)}
        onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
      >
        Buy one
      </Button>
      <span>{stock.available === 0 ? 'Sold out' : `${count(stock.available)} in stock`}</span>
      <span role="status" class={unknown ? 'bad' : 'hint'}>
        {unknown
          ? 'It is unknown whether that purchase went through. Press Buy one again to settle it: that cannot buy a second.'
          : outcome || (underWay && 'Buying…')}
      </span>
    </>
  );
}
