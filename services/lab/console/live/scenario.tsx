import type { JSX } from 'preact';
import { SCENARIO_NAMES, SCENARIOS } from '../../src/load/scenarios.ts';
import { amend } from '../address.ts';
import { readWhole } from '../amounts.ts';
import { Form, kept, NumberField } from '../form.tsx';
import type { ViewProps } from '../lab.ts';

export function Scenario({ address, start }: ViewProps): JSX.Element {
  const scenario = SCENARIO_NAMES.find((name) => name === address.query.scenario) ?? 'steady';
  const usual = SCENARIOS[scenario];

  function begin({ rate = '', seconds }: Record<string, string>): void {
    const options = {
      scenario,
      rate: readWhole('The rate', rate, 1, usual.mostRate ?? 100_000),
      seconds: seconds && readWhole('The number of seconds', seconds, 1, 86_400),
    };
    start('load', options, (run) => location.hash.match(/^(#live|#?$)/) && amend({ run }));
  }

  return (
    <Form onValues={begin}>
      <label>
        Scenario
        <select
          value={scenario}
          onChange={(event) => amend({ scenario: event.currentTarget.value, rate: undefined, seconds: undefined })}
        >
          {SCENARIO_NAMES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <NumberField label="Rate" {...kept(address, 'rate', usual.rate)} />
      {usual.seconds && <NumberField label="Seconds" {...kept(address, 'seconds', usual.seconds)} />}
      <button type="submit">Start</button>
      <span class="hint">
        {usual.about} Rate: {usual.rateIs}.
      </span>
    </Form>
  );
}
