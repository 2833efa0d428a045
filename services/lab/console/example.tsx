import type { JSX } from 'preact';
import { href, lastAt } from './address.ts';
import { Button } from './form.tsx';
import type { ViewProps } from './lab.ts';
import { Awaited, Progress, RunView, useRun, useRuns, Verdict } from './runs/run-view.tsx';

/** Shows the last example that was measured whole. One that was stopped or spoiled never takes its place. */
export function Example({ state, start }: ViewProps): JSX.Element {
  const running = state.run?.name === 'example' ? state.run : undefined;
  const [last] = useRuns({ name: 'example', limit: '1' }, state).value ?? [];
  const whole = useRuns({ name: 'example', whole: '', limit: '1' }, state);
  const wholeId = whole.value?.[0]?.id;
  const { value: run, error = whole.error } = useRun(wholeId, state);

  return (
    <main class="split">
      <aside class="card">
        <h2>The worked example</h2>
        <p>A page costs 8 queries, 95% of requests are reads, and the database is at 90%.</p>
        <p>The claim: a 5-minute cache, deleted on edit, gives 92% hits and brings the database to 25%.</p>
        <Button class="main" off={Boolean(running)} onClick={() => start('example', { quick: true })}>
          Measure it: 3 minutes
        </Button>
        <Button off={Boolean(running)} onClick={() => start('example', {})}>
          At the full TTL: 22 minutes
        </Button>
      </aside>
      <article class="card">
        {running && (
          <p>
            <Progress run={running} /> <a href={lastAt('live')}>Watch it live</a>
          </p>
        )}
        {!running && whole.value && last && last.id !== wholeId && (
          <section>
            <Verdict run={last} />
            <a href={href(`runs/${last.id}`)}>See how far it got</a>
          </section>
        )}
        {run && (running || last?.id !== wholeId) && <h3>The last whole measurement</h3>}
        {run && <RunView run={run} />}
        {whole.value?.length === 0 && <p class="hint">It has not been measured whole on this machine yet.</p>}
        {error && <Awaited error={error} />}
      </article>
    </main>
  );
}
