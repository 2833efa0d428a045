import type { JSX } from 'preact';
import { amend, href, lastAt } from './address.ts';
import { grafanaAt, setSwitches, type ViewProps } from './lab.ts';

const STAGES = ['baseline', 'cached', 'tuned'] as const;

function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const dark = (dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')) === 'dark';
  dataset.theme = dark ? 'light' : 'dark';
  localStorage.setItem('theme', dataset.theme);
}

export function Header({ state, address: { view }, act, stop, views }: ViewProps & { views: string[] }): JSX.Element {
  const onPort = (port: number, path = ''): string => `${location.protocol}//${location.hostname}:${port}${path}`;
  function reset(): void {
    amend({ run: undefined });
    stop('/api/reset');
  }

  return (
    <header class="top">
      <h1>Shelflife</h1>
      <nav>
        {views.map((name) => (
          <a
            key={name}
            href={name === view ? href(name) : lastAt(name)}
            aria-current={name === view ? 'page' : undefined}
          >
            {name}
          </a>
        ))}
        <a href={onPort(state.ports.api, '/docs')} target="_blank" rel="noreferrer">
          API ↗
        </a>
        {state.ports.grafana && (
          <a href={grafanaAt(state)} target="_blank" rel="noreferrer">
            Grafana ↗
          </a>
        )}
      </nav>
      <fieldset class={`stages ${state.switches ? '' : 'unknown'}`} aria-label="Stage">
        {STAGES.map((stage) => (
          <button
            key={stage}
            type="button"
            aria-pressed={state.switches ? state.switches.stage === stage : undefined}
            onClick={() => act(() => setSwitches({ stage }))}
          >
            {stage}
          </button>
        ))}
      </fieldset>
      <button type="button" onClick={reset}>
        Reset everything
      </button>
      <button type="button" aria-label="Light or dark" onClick={toggleTheme}>
        ◐
      </button>
    </header>
  );
}
