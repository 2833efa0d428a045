import type { JSX } from 'preact';
import { clock, toneOf } from '../../src/report.ts';
import { pairsText } from '../../src/run/describe.ts';
import { type CurrentRun, isWhole, OUTCOME_LABELS, type RunSummary, type SavedRun } from '../../src/run/saved.ts';
import type { LabState } from '../../src/server/view-routes.ts';
import { href } from '../address.ts';
import { type Answer, get, useAnswer } from '../lab.ts';
import { Blocks, Charts, Words } from './report-view.tsx';

/** A run by its id. Every viewer sees it go on, and then sees its result. */
export function useRun(id: string | undefined, state: LabState): Answer<SavedRun | CurrentRun> {
  const answer = useAnswer(
    id ?? '',
    async () => (id ? get<SavedRun | CurrentRun>(`/api/runs/${encodeURIComponent(id)}`) : undefined),
    state.latest?.id,
  );
  return state.run && state.run.id === id ? { value: state.run } : answer;
}

/** Saved runs, newest first. `query` is that of the lab's route. */
export function useRuns(query: Record<string, string>, state: LabState): Answer<RunSummary[]> {
  const path = `/api/runs?${new URLSearchParams(query)}`;
  return useAnswer(path, async () => (await get<{ runs: RunSummary[] }>(path)).runs, state.latest?.id);
}

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
export const when = ({ startedAt }: RunSummary): string => dateAndTime.format(new Date(startedAt));

export const toneFor = ({ outcome, ok }: RunSummary): string => (isWhole(outcome) ? toneOf(ok) : 'unjudged');

export function Progress({ run: { name, text, seconds, secondsLeft, stopping } }: { run: CurrentRun }): JSX.Element {
  const share = secondsLeft === null ? {} : { value: seconds, max: seconds + secondsLeft };
  return (
    <>
      <progress aria-label={`Progress of ${name}`} {...share} /> {stopping ? 'Stopping…' : text}{' '}
      {secondsLeft === null ? `${clock(seconds)} so far.` : `${clock(secondsLeft)} left.`}
    </>
  );
}

export function Verdict({ run }: { run: RunSummary }): JSX.Element {
  // The lesson's name and the scenario's are in the run's own.
  const inputs = Object.entries(run.inputs).filter(([, value]) => run.name !== `${run.kind} ${value}`);
  const facts = [OUTCOME_LABELS[run.outcome], when(run), `took ${clock(Math.round(run.seconds))}`, run.stage];
  return (
    <div class="verdict">
      <p class={toneFor(run)} role="status">
        <Words of={run.conclusion} />
      </p>
      <small>
        <Words of={[...facts, pairsText(Object.fromEntries(inputs))].filter(Boolean).join(' · ')} />
      </small>
    </div>
  );
}

/** The verdict comes first. `heading` is one that the page has already, and that the report need not repeat. */
export function RunView({ run, heading }: { run: SavedRun | CurrentRun; heading?: string }): JSX.Element {
  if (run.outcome === 'running') {
    return (
      <p>
        <Progress run={run} />
      </p>
    );
  }
  const { id, report, switches, changes } = run;
  const said = [heading, run.conclusion];
  return (
    <div key={id} class="run">
      <Verdict run={run} />
      <Blocks blocks={report.blocks.filter((block) => block.kind !== 'text' || !said.includes(block.text))} />
      <Charts charts={[...(report.charts ?? []), ...run.charts]} />
      {switches && (
        <small>
          Switches: {pairsText(switches)}.{changes.map(({ atSeconds, text }) => ` At ${clock(atSeconds)}, ${text}.`)}
        </small>
      )}
      <p class="row hint">
        <a href={href(`runs/${id}`)}>Run {id}</a> ·
        <a href={`/api/runs/${id}/report.html`} download={`shelflife-${id}.html`}>
          Download as one HTML file
        </a>
      </p>
    </div>
  );
}

/** Stands in for an answer that has not come, or has failed. */
export function Awaited({ error }: Answer<unknown>): JSX.Element {
  return <p class={error ? 'bad' : 'hint'}>{error?.message ?? 'Reading…'}</p>;
}
