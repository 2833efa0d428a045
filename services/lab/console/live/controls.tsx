import type { JSX } from 'preact';
import { CONSOLE_FAULTS } from '../../src/faults/list.ts';
import { Button } from '../form.tsx';
import { send, setSwitches, type ViewProps } from '../lab.ts';
import { Scenario } from './scenario.tsx';
import { Choice, Toggles, Ttl } from './switches.tsx';

const FAULT_BUTTONS = {
  'replica-delayed': 'Delay replica',
  'replica-paused': 'Pause replica',
  'redis-frozen': 'Freeze Redis',
  'redis-flushed': 'Flush Redis',
};

export function Controls(props: ViewProps): JSX.Element {
  const { state, act, start } = props;
  const nodes = state.switches?.switches.cacheNodes;
  const resize = (label: string, cacheNodes: number): JSX.Element => (
    <Button
      off={!nodes || cacheNodes < 1 || cacheNodes > state.redisNodes}
      onClick={() => act(() => setSwitches({ cacheNodes }))}
    >
      {label}
    </Button>
  );

  return (
    <section class="card controls" aria-label="Controls">
      <h2>Switches</h2>
      <div class="row">
        <Toggles {...props} />
        <Choice {...props} name="replica" label="Replica" options={{ off: 'off', search: 'search', on: 'all' }} />
        <Ttl {...props} />
      </div>
      <h2>Load</h2>
      <div class="row">
        <Button class="main" onClick={() => start('demo', {})}>
          Replay the quick example
        </Button>
        <Scenario {...props} />
      </div>
      <h2>Faults</h2>
      <div class="row">
        {CONSOLE_FAULTS.map((name) => (
          <Button
            key={name}
            class={state.faults.some((fault) => fault.name === name) ? 'active' : ''}
            onClick={() => act(() => send('POST', `/api/faults/${name}`))}
          >
            {FAULT_BUTTONS[name]}
          </Button>
        ))}
        {resize('Add a cache node', (nodes ?? 0) + 1)}
        {resize('Remove one', (nodes ?? 0) - 1)}
        <Choice {...props} name="placement" label="Placement" options={{ ring: 'ring', modulo: 'modulo' }} />
      </div>
    </section>
  );
}
