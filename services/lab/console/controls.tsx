import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { SwitchChange } from '../../api/src/http/switch-routes.ts';
import type { Switches } from '../../api/src/switches/switches.ts';
import { CONSOLE_FAULTS } from '../src/faults/list.ts';
import { SCENARIO_NAMES, SCENARIOS, type ScenarioName } from '../src/load/scenarios.ts';
import type { Report } from '../src/report.ts';
import { Field, onSubmit } from './form.tsx';
import { run, send, type ViewProps } from './lab.ts';

const TOGGLES = {
  cache: 'Cache',
  memory: 'Memory',
  refresh: 'Refresh',
  share: 'Shared loads',
  oneQuery: 'One query',
  lock: 'Lock',
  guard: 'Guard',
} satisfies Partial<Record<keyof Switches, string>>;

const FAULT_BUTTONS = {
  'replica-delayed': 'Delay replica',
  'replica-paused': 'Pause replica',
  'redis-frozen': 'Freeze Redis',
  'redis-flushed': 'Flush Redis',
};

export const setSwitches = (change: SwitchChange): Promise<unknown> => send('PATCH', '/api/switches', change);

export function Controls({ state, act, onReport }: ViewProps & { onReport(report: Report): void }): JSX.Element {
  const switches = state.switches?.switches;
  const [scenario, setScenario] = useState<ScenarioName>('steady');
  const set = (change: SwitchChange): void => act(() => setSwitches(change));
  const nodes = switches?.cacheNodes ?? 1;

  const choice = (name: 'replica' | 'placement', label: string, options: Record<string, string>): JSX.Element => (
    <label>
      {label}
      <select value={switches?.[name]} onChange={(event) => set({ [name]: event.currentTarget.value })}>
        {Object.entries(options).map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );

  return (
    <section class="card controls" aria-label="Controls">
      <div class="row">
        <h2>Switches</h2>
        {(Object.keys(TOGGLES) as (keyof typeof TOGGLES)[]).map((name) => (
          <button
            key={name}
            type="button"
            role="switch"
            aria-checked={switches?.[name] === 'on'}
            onClick={() => set({ [name]: switches?.[name] === 'on' ? 'off' : 'on' })}
          >
            {TOGGLES[name]}
          </button>
        ))}
        {choice('replica', 'Replica', { off: 'off', search: 'search', on: 'all' })}
        <form onSubmit={onSubmit((values) => set({ ttlSeconds: Number(values.ttl) }))}>
          <Field
            key={switches?.ttlSeconds}
            label="TTL, s"
            name="ttl"
            type="number"
            min={1}
            max={86_400}
            defaultValue={switches?.ttlSeconds}
            onChange={(event) => event.currentTarget.form?.requestSubmit()}
          />
        </form>
      </div>
      <div class="row">
        <h2>Load</h2>
        <button type="button" class="main" onClick={() => act(() => run('demo'))}>
          Replay the quick example
        </button>
        <form
          onSubmit={onSubmit((values) =>
            act(() => run('load', { scenario, rate: Number(values.rate) }).then(onReport)),
          )}
        >
          <label>
            Scenario
            <select value={scenario} onChange={(event) => setScenario(event.currentTarget.value as ScenarioName)}>
              {SCENARIO_NAMES.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          <Field
            key={scenario}
            label="Rate"
            name="rate"
            type="number"
            min={1}
            max={100_000}
            defaultValue={SCENARIOS[scenario].rate}
          />
          <button type="submit">Start</button>
        </form>
        <button type="button" disabled={!state.run} onClick={() => act(() => send('POST', '/api/stop'))}>
          Stop
        </button>
        <span class="hint">{SCENARIOS[scenario].about}</span>
      </div>
      <div class="row">
        <h2>Faults</h2>
        {CONSOLE_FAULTS.map((name) => (
          <button
            key={name}
            type="button"
            class={state.faults.some((fault) => fault.name === name) ? 'active' : ''}
            onClick={() => act(() => send('POST', `/api/faults/${name}`))}
          >
            {FAULT_BUTTONS[name]}
          </button>
        ))}
        <button type="button" disabled={nodes >= state.redisNodes} onClick={() => set({ cacheNodes: nodes + 1 })}>
          Add a cache node
        </button>
        <button type="button" disabled={nodes <= 1} onClick={() => set({ cacheNodes: nodes - 1 })}>
          Remove one
        </button>
        {choice('placement', 'Placement', { ring: 'ring', modulo: 'modulo' })}
      </div>
    </section>
  );
}
