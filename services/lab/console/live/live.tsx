import type { JSX } from 'preact';
import { CLAIM } from '../../../../loadtest/lib/model.ts';
import { amend } from '../address.ts';
import { Dialog } from '../dialog.tsx';
import type { ViewProps } from '../lab.ts';
import { nowOf } from '../now.ts';
import { RunView, useRun } from '../runs/run-view.tsx';
import { Chart } from './chart.tsx';
import { Controls } from './controls.tsx';
import { Diagram } from './diagram.tsx';
import { Numbers } from './numbers.tsx';

export function Live(props: ViewProps): JSX.Element {
  const { state, address } = props;
  const { value: run } = useRun(address.query.run, state);
  const ownLog = state.run?.name === 'load replay';
  const now = nowOf(state);
  const { readings } = state;
  return (
    <main class="live">
      <Numbers state={state} now={now} />
      <Diagram state={state} now={now} />
      <Chart
        title="Database load"
        state={state}
        targets={[CLAIM.loadAfter, CLAIM.loadBefore]}
        lines={[
          { label: 'primary', points: readings?.load.primary, colour: 'primary' },
          { label: 'replica', points: readings?.load.replica, colour: 'replica', dashed: true },
        ]}
      />
      <Chart
        key={ownLog}
        title="Hit rate"
        state={state}
        targets={ownLog ? [0.5, 1] : [CLAIM.hitRate]}
        lines={[
          { label: 'measured', points: readings?.hitRate.measured, colour: 'cache' },
          { label: 'predicted', points: readings?.predictedHitRate.predicted, colour: 'ink', dashed: true },
        ]}
      />
      <Controls {...props} />
      {run && run.outcome !== 'running' && (
        <Dialog of={run.id} title={`“${run.name}” has ended`} onClose={() => amend({ run: undefined })}>
          <RunView run={run} />
        </Dialog>
      )}
    </main>
  );
}
