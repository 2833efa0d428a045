import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { CLAIM } from '../../../loadtest/lib/model.ts';
import type { Report } from '../src/report.ts';
import { Chart } from './chart.tsx';
import { Controls } from './controls.tsx';
import { Diagram } from './diagram.tsx';
import { Dialog } from './dialog.tsx';
import type { ViewProps } from './lab.ts';
import { nowOf } from './now.ts';
import { Numbers } from './numbers.tsx';
import { ReportView } from './report-view.tsx';

export function Live({ state, act }: ViewProps): JSX.Element {
  const [report, setReport] = useState<Report>();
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
        title="Hit rate"
        state={state}
        targets={[CLAIM.hitRate]}
        lines={[
          { label: 'measured', points: readings?.hitRate.measured, colour: 'cache' },
          { label: 'predicted', points: readings?.predictedHitRate.predicted, colour: 'ink', dashed: true },
        ]}
      />
      <Controls state={state} act={act} onReport={setReport} />
      {report && (
        <Dialog title="The scenario has ended" onClose={() => setReport(undefined)}>
          <ReportView report={report} />
        </Dialog>
      )}
    </main>
  );
}
