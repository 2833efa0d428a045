import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { type Comparison, OUTCOME_LABELS, type RunStart, type RunSummary } from '../../src/run/saved.ts';
import { href } from '../address.ts';
import { readWhole } from '../amounts.ts';
import { Form, kept, NumberField } from '../form.tsx';
import { Heading } from '../heading.tsx';
import { get, grafanaAt, useAnswer, type ViewProps } from '../lab.ts';
import { Blocks, Charts } from './report-view.tsx';
import { Awaited, RunView, toneFor, useRun, useRuns, Verdict, when } from './run-view.tsx';

/** #runs shows the newest, #runs/A one run, and #runs/A/B two side by side. */
export function Runs(props: ViewProps): JSX.Element {
  const { state, address, start } = props;
  const list = useRuns({}, state);
  const [a = list.value?.[0]?.id, b] = address.items;
  // The state changes every second, and there may be hundreds of these.
  const entries = useMemo(
    () => list.value?.map((run) => <Entry key={run.id} run={run} a={a} b={b} />),
    [list.value, a, b],
  );

  function check({ seconds = '' }: Record<string, string>): void {
    const options = { seconds: readWhole('The number of seconds', seconds, 1, 600) };
    start('check', options, (id) => (location.hash = href(`runs/${id}`, { seconds })));
  }

  return (
    <main class="split runs">
      <aside class="card list" aria-label="Saved runs">
        <Form onValues={check}>
          <button type="submit">Check for stale reads</button>
          <NumberField label="Seconds" {...kept(address, 'seconds', 10)} />
        </Form>
        {!list.value && <Awaited {...list} />}
        {entries}
      </aside>
      <article class="card">
        {a && (b ? <Compared a={a} b={b} /> : <One {...props} id={a} />)}
        {!a && list.value && (
          <p class="hint">Every example, scenario, lesson and check is kept here. None has run yet.</p>
        )}
      </article>
    </main>
  );
}

function Entry({ run, a, b }: { run: RunSummary; a: string | undefined; b: string | undefined }): JSX.Element {
  const shown = run.id === a || run.id === b;
  return (
    <div class="entry">
      <a href={href(`runs/${run.id}`)} aria-current={shown}>
        <b>{run.name}</b>
        <small>
          <span class={toneFor(run)}>{OUTCOME_LABELS[run.outcome]}</span> · {run.stage && `${run.stage} · `}
          {when(run)}
        </small>
      </a>
      {!shown && (
        <a class="tag" href={href(`runs/${a}/${run.id}`)} aria-label={`Compare with ${run.name}, ${when(run)}`}>
          Compare
        </a>
      )}
    </div>
  );
}

function k6Dashboard({ id, startedAt, seconds }: RunStart & { seconds: number }): string {
  const from = Date.parse(startedAt);
  return `/d/shelflife-k6?var-run=${id}&from=${from}&to=${from + Math.ceil(seconds) * 1000}`;
}

function One({ state, id }: ViewProps & { id: string }): JSX.Element {
  const answer = useRun(id, state);
  if (!answer.value) return <Awaited {...answer} />;
  return (
    <>
      <Heading of={id}>{answer.value.name}</Heading>
      <RunView run={answer.value} />
      {state.ports.grafana && answer.value.kind === 'load' && (
        <a class="hint" href={grafanaAt(state, k6Dashboard(answer.value))} target="_blank" rel="noreferrer">
          Its k6 graphs, in Grafana ↗
        </a>
      )}
    </>
  );
}

function Compared({ a, b }: { a: string; b: string }): JSX.Element {
  const query = new URLSearchParams({ a, b });
  const path = `/api/compare?${query}`;
  const answer = useAnswer(path, () => get<Comparison>(path));
  if (!answer.value) return <Awaited {...answer} />;
  const { report, ...runs } = answer.value;
  return (
    <div key={path} class="run">
      <Heading of={path}>Two runs, side by side</Heading>
      <div class="sides">
        {[runs.a, runs.b].map((run, side) => (
          <section key={side}>
            <h3>
              {'AB'[side]}: <a href={href(`runs/${run.id}`)}>{run.name}</a>
            </h3>
            <Verdict run={run} />
          </section>
        ))}
      </div>
      {/* Its untitled table tells when and how each ran, as the two sides have. */}
      <Blocks blocks={report.blocks.filter((block) => block.kind !== 'table' || block.title)} />
      <Charts charts={report.charts ?? []} />
      <a class="hint" href={`/api/compare.html?${query}`} download={`shelflife-${a}-${b}.html`}>
        Download as one HTML file
      </a>
    </div>
  );
}
