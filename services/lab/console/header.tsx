import type { JSX } from 'preact';
import { FAULT_LABELS } from '../src/faults/list.ts';
import { clock } from '../src/report.ts';
import { setSwitches } from './controls.tsx';
import { send, type ViewProps } from './lab.ts';
import { nowOf, sentenceFor } from './now.ts';

const STAGES = ['baseline', 'cached', 'tuned'] as const;

function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const dark = (dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')) === 'dark';
  dataset.theme = dark ? 'light' : 'dark';
  localStorage.setItem('theme', dataset.theme);
}

export function Header({ state, act, views, view }: ViewProps & { views: string[]; view: string }): JSX.Element {
  const onPort = (port: number, path = ''): string => `${location.protocol}//${location.hostname}:${port}${path}`;
  return (
    <header class="top">
      <h1>Shelflife</h1>
      <nav>
        {views.map((name) => (
          <a key={name} href={`#${name}`} aria-current={name === view ? 'page' : undefined}>
            {name}
          </a>
        ))}
        <a href={onPort(state.ports.api, '/docs')} target="_blank" rel="noreferrer">
          API ↗
        </a>
        {state.ports.grafana && (
          <a href={`http://127.0.0.1:${state.ports.grafana}`} target="_blank" rel="noreferrer">
            Grafana ↗
          </a>
        )}
      </nav>
      <fieldset class="stages" aria-label="Stage">
        {STAGES.map((stage) => (
          <button
            key={stage}
            type="button"
            aria-pressed={state.switches?.stage === stage}
            onClick={() => act(() => setSwitches({ stage }))}
          >
            {stage}
          </button>
        ))}
      </fieldset>
      <button type="button" onClick={() => act(() => send('POST', '/api/reset'))}>
        Reset everything
      </button>
      <button type="button" aria-label="Light or dark" onClick={toggleTheme}>
        ◐
      </button>
    </header>
  );
}

/** What is happening now, and whatever has been broken on purpose. */
export function Banner({ state, lost }: Pick<ViewProps, 'state'> & { lost: boolean }): JSX.Element {
  const { text, alarm } = lost
    ? { text: 'The lab does not answer, so these figures have stopped. Is the stack still up?', alarm: true }
    : sentenceFor(state, nowOf(state));
  const { run, faults, switches } = state;
  const broken = faults.map(({ name, secondsLeft }) => `${FAULT_LABELS[name]} ${clock(secondsLeft)}`);
  if (switches?.unsafeSeconds) broken.push(`Guard off ${clock(switches.unsafeSeconds)}`);
  return (
    <section class={`banner ${alarm ? 'alarm' : ''}`} aria-label="Now">
      <div>
        <p role={alarm ? 'alert' : undefined}>{text}</p>
        <small>
          {run && !lost && `${run.text} ${run.secondsLeft === null ? '' : `${clock(run.secondsLeft)} left.`}`}
        </small>
      </div>
      {!lost &&
        broken.map((label) => (
          <span key={label} class="fault">
            ⚠ {label}
          </span>
        ))}
    </section>
  );
}
