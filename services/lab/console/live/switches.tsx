import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Switches } from '../../../api/src/switches/switches.ts';
import { readWhole } from '../amounts.ts';
import { Button, Form, NumberField } from '../form.tsx';
import { setSwitches, type ViewProps } from '../lab.ts';

const TOGGLES = {
  cache: 'Cache',
  memory: 'Memory',
  refresh: 'Refresh',
  share: 'Shared loads',
  oneQuery: 'One query',
  lists: 'Searches',
  lock: 'Lock',
  guard: 'Guard',
} satisfies Partial<Record<keyof Switches, string>>;

export function Toggles({ state, act }: ViewProps): JSX.Element[] {
  return (Object.keys(TOGGLES) as (keyof typeof TOGGLES)[]).map((name) => {
    const value = state.switches?.switches[name];
    return (
      <Button
        key={name}
        class="toggle"
        {...(value
          ? { role: 'switch', 'aria-checked': value === 'on' }
          : { 'aria-label': `${TOGGLES[name]}, unknown` })}
        off={!value}
        onClick={() => act(() => setSwitches({ [name]: value === 'on' ? 'off' : 'on' }))}
      >
        {TOGGLES[name]}
      </Button>
    );
  });
}

interface ChoiceProps extends ViewProps {
  name: 'replica' | 'placement';
  label: string;
  options: Record<string, string>;
}

export function Choice({ state, act, name, label, options }: ChoiceProps): JSX.Element {
  const value = state.switches?.switches[name];
  return (
    <label>
      {label}
      <select
        value={value ?? ''}
        onChange={({ currentTarget: { value } }) => act(() => setSwitches({ [name]: value }))}
      >
        {Object.entries(value ? options : { '': 'unknown' }).map(([option, words]) => (
          <option key={option} value={option}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}

/** Except while someone types in it, the box shows the TTL in force. */
export function Ttl({ state, act }: ViewProps): JSX.Element {
  const busy = useRef(false);

  function save({ ttl = '' }: Record<string, string>, form: HTMLFormElement): void {
    // Enter fires both a change and a submit.
    if (busy.current) return;
    busy.current = true;
    act(async () => {
      try {
        await setSwitches({ ttlSeconds: readWhole('The TTL, in seconds,', ttl, 1, 86_400) });
      } finally {
        setTimeout(() => {
          form.reset();
          busy.current = false;
        });
      }
    });
  }

  return (
    <Form onValues={save} noValidate>
      <NumberField
        label="TTL, s"
        name="ttl"
        placeholder="?"
        defaultValue={String(state.switches?.switches.ttlSeconds ?? '')}
        onChange={(event) => event.currentTarget.form?.requestSubmit()}
      />
    </Form>
  );
}
