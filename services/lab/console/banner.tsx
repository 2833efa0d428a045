import type { JSX } from 'preact';
import { FAULT_LABELS } from '../src/faults/list.ts';
import { clock } from '../src/report.ts';
import { OUTCOME_LABELS } from '../src/run/saved.ts';
import { amend, href } from './address.ts';
import { Button } from './form.tsx';
import { headlineFor } from './headline.ts';
import type { ViewProps } from './lab.ts';
import { Progress } from './runs/run-view.tsx';

/** What is happening now: the run, whatever has been broken on purpose, and the alerts that are firing. */
export function Banner({ state, address, stop, lost }: ViewProps & { lost: boolean }): JSX.Element {
  const { run, latest, faults, switches, alerts } = state;
  const isLive = address.view === 'live';
  const { text, alarm } = lost
    ? { text: 'The lab does not answer, so nothing is known. Is the stack still up?', alarm: true }
    : headlineFor(state, isLive);
  const broken = faults.map(({ name, secondsLeft }) => `${FAULT_LABELS[name]} ${clock(secondsLeft)}`);
  if (switches?.unsafeSeconds) broken.push(`Guard off ${clock(switches.unsafeSeconds)}`);

  function stopRun(): void {
    if (isLive && run?.kind === 'load') amend({ run: run.id });
    stop('/api/stop', { id: run?.id });
  }

  return (
    <div>
      <section class={`banner ${alarm ? 'alarm' : ''}`} aria-label="Now">
        <div>
          <p role={alarm ? 'alert' : undefined}>{text}</p>
          <small>
            {run && <Progress run={run} />}
            {!run && latest && (
              <a href={href(`runs/${latest.id}`)}>
                Last run, {latest.name}: {OUTCOME_LABELS[latest.outcome].toLowerCase()}
              </a>
            )}
          </small>
        </div>
        {broken.map((label) => (
          <span key={label} class="fault">
            ⚠ {label}
          </span>
        ))}
        <Button off={!run || run.stopping} onClick={stopRun}>
          Stop
        </Button>
      </section>
      <section class="alerts" aria-label="Alerts" aria-live="polite">
        {alerts?.map(({ name, summary, action }, n) => (
          <p key={name + summary}>
            <b>Alert: {summary}</b> {alerts[n - 1]?.action !== action && action}
          </p>
        ))}
      </section>
    </div>
  );
}
