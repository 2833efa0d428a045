import type { ComponentProps, JSX } from 'preact';

export function Field({
  label,
  defaultValue,
  ...input
}: Omit<ComponentProps<'input'>, 'defaultValue'> & { label: string; defaultValue?: string | number }): JSX.Element {
  return (
    <label>
      {label}
      <input required dir="auto" defaultValue={defaultValue?.toString()} {...input} />
    </label>
  );
}

/** A submit handler that gets the form's values by name. */
export function onSubmit(handle: (values: Record<string, string>) => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Record<string, string>);
  };
}
