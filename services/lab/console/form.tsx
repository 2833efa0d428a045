import type { ComponentProps, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Address, amend } from './address.ts';

export function Field({ label, ...input }: ComponentProps<'input'> & { label: string }): JSX.Element {
  return (
    <label>
      {label}
      <input required dir="auto" autocomplete="off" {...input} />
    </label>
  );
}

/** A browser's own number field drops the marks that it does not expect, so that 12,50 becomes 1250. This is text. */
export function NumberField(props: Parameters<typeof Field>[0]): JSX.Element {
  return <Field class="number" inputMode="numeric" dir="ltr" maxLength={40} {...props} />;
}

/** The props of a field whose value is kept in the address, so that it survives a reload and a visit elsewhere. */
export function kept({ query }: Address, name: string, usual: unknown = ''): ComponentProps<'input'> {
  return {
    name,
    value: query[name] ?? String(usual),
    onInput: (event) => amend({ [name]: event.currentTarget.value }),
  };
}

/** One that is `off` does nothing, but keeps the keyboard's focus, which a disabled button would lose. */
export function Button({ off, onClick, ...button }: ComponentProps<'button'> & { off?: boolean }): JSX.Element {
  return (
    <button type="button" aria-disabled={off} onClick={off ? (event) => event.preventDefault() : onClick} {...button} />
  );
}

interface FormProps extends Omit<ComponentProps<'form'>, 'onSubmit'> {
  /** Gets the values by name. What it throws is shown in the form, until something is typed. */
  onValues(values: Record<string, string>, form: HTMLFormElement): void;
}

export function Form({ onValues, children, ...props }: FormProps): JSX.Element {
  const [mistake, setMistake] = useState<string>();

  function submit(event: Event): void {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    try {
      setMistake(undefined);
      onValues(Object.fromEntries(new FormData(form)) as Record<string, string>, form);
    } catch (error) {
      setMistake((error as Error).message);
    }
  }

  return (
    <form {...props} onSubmit={submit} onInput={() => setMistake(undefined)}>
      {children}
      {mistake && (
        <p class="mistake bad" role="alert">
          {mistake}
        </p>
      )}
    </form>
  );
}
