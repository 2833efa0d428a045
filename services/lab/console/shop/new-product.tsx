import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { readCents, readWhole } from '../amounts.ts';
import { Button, Field, Form, NumberField } from '../form.tsx';
import { Heading } from '../heading.tsx';
import type { WriteProps } from './buy.tsx';

type Props = Pick<WriteProps, 'call' | 'act'> & { onCreated(id: number): void };

export function NewProduct({ call, act, onCreated }: Props): JSX.Element {
  const [underWay, setUnderWay] = useState(false);

  function create({ name = '', price = '', stock = '' }: Record<string, string>): void {
    if (!name.trim()) throw new Error('Give the product a name.');
    const fields = { name: name.trim(), priceCents: readCents(price), stock: readWhole('Stock', stock, 0, 2e9) };
    act(async () => {
      setUnderWay(true);
      const created = call<{ id: number }>('Create a product', 'POST', '/products', fields);
      onCreated((await created.finally(() => setUnderWay(false))).id);
    });
  }

  return (
    <>
      <Heading of="new">A product of your own</Heading>
      <p>No load edits it, so every change that you see is one that a person made.</p>
      <Form onValues={create}>
        <Field label="Name" name="name" maxLength={300} />
        <NumberField label="Price, $" name="price" inputMode="decimal" />
        <NumberField label="Stock" name="stock" defaultValue="10" />
        <Button type="submit" class="main" off={underWay}>
          Create
        </Button>
      </Form>
    </>
  );
}
