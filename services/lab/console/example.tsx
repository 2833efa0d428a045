import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Report } from '../src/report.ts';
import { run, send, type ViewProps } from './lab.ts';
import { ReportView } from './report-view.tsx';

export function Example({ state, act }: ViewProps): JSX.Element {
  const [report, setReport] = useState<Report | null>();
  const running = state.run?.name === 'example';
  useEffect(
    () => act(async () => setReport((await (await send('GET', '/api/example')).json()).report)),
    [running, act],
  );

  return (
    <main class="split">
      <aside class="card">
        <h2>The worked example</h2>
        <p>A page costs 8 queries, 95% of requests are reads, and the database is at 90%.</p>
        <p>The claim: a 5-minute cache, deleted on edit, gives 92% hits and brings the database to 25%.</p>
        <button
          type="button"
          class="main"
          disabled={running}
          onClick={() => act(() => run('example', { quick: true }).then(setReport))}
        >
          Measure it: 3 minutes
        </button>
        <button type="button" disabled={running} onClick={() => act(() => run('example').then(setReport))}>
          At the full TTL: 22 minutes
        </button>
        {running && <a href="#live">Watch it live</a>}
      </aside>
      <article class="card">
        {report ? (
          <ReportView report={report} />
        ) : (
          report === null && <p class="hint">It has not been measured on this machine yet.</p>
        )}
      </article>
    </main>
  );
}
