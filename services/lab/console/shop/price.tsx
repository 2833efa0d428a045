import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { money, readCents } from '../amounts.ts';
import { Form, NumberField } from '../form.tsx';
import type { WriteProps } from './buy.tsx';

export function PriceForm({ page, call, act, onWritten }: WriteProps): JSX.Element {
  const [saved, setSaved] = useState<{ priceCents: number; version: number }>();
  const [typed, setTyped] = useState<string>();
  const overwritten = saved && page.version > saved.version && page.priceCents !== saved.priceCents;

  function save({ price = '' }: Record<string, string>): void {
    setSaved(undefined);
    const priceCents = readCents(price);
    act(async () => {
      const edit = call<{ version: number }>('Edit the price', 'PATCH', `/products/${page.id}`, { priceCents });
      setSaved({ priceCents, version: (await edit.finally(onWritten)).version });
    });
  }

  return (
    <Form onValues={save}>
      <NumberField
        label="New price, $"
        name="price"
        inputMode="decimal"
        value={typed ?? (page.priceCents / 100).toFixed(2)}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <button type="submit">Save</button>
      <span role="status" class={overwritten ? 'bad' : 'hint'}>
        {saved && `Saved as ${money(saved.priceCents)}.`}
        {overwritten && ' A load or another person has changed it since.'}
      </span>
    </Form>
  );
}
