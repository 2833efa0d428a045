import type { JSX } from 'preact';
import { CLAIM } from '../../../loadtest/lib/model.ts';
import { count, percent } from '../src/report.ts';
import type { LabState } from '../src/server/view-routes.ts';
import type { Now } from './now.ts';

interface FigureProps {
  name: string;
  value: string;
  target: string;
  note: string;
  /** Undefined when there is nothing to judge. */
  met?: boolean;
}

function Figure({ name, value, target, note, met }: FigureProps): JSX.Element {
  return (
    <section class={`card figure ${met === undefined ? '' : met ? 'good' : 'bad'}`} aria-label={name}>
      <strong>{value}</strong>
      <div>
        <h2>{name}</h2>
        <p class="target">
          {met === undefined ? '' : met ? '✓ ' : '✗ '}target {target}
        </p>
        <p>{note}</p>
      </div>
    </section>
  );
}

/** Six seconds of traffic wander this far around the long-run hit rate. */
const WANDER = 0.025;

export function Numbers({ state, now }: { state: LabState; now: Now }): JSX.Element {
  const { load, hitRate, predictedHitRate } = now;
  const shown = (share: number | null): string => (share === null ? '–' : percent(share, 0));
  return (
    <div class="numbers">
      <Figure
        name="Database load"
        value={shown(load)}
        met={load === null || hitRate === null ? undefined : load < CLAIM.loadAfter + 0.005}
        target={`${percent(CLAIM.loadAfter, 0)} or less`}
        note={`CPU, of ${state.budgetCores} cores`}
      />
      <Figure
        name="Hit rate"
        value={shown(hitRate)}
        met={hitRate === null ? undefined : hitRate >= CLAIM.hitRate - WANDER}
        target={`about ${percent(CLAIM.hitRate, 0)}`}
        note={predictedHitRate === null ? 'of page reads' : `the model says ${percent(predictedHitRate, 0)}`}
      />
      <Figure
        name="Stale reads"
        value={count(state.audit.stale)}
        met={state.audit.reads > 0 ? state.audit.stale === 0 : undefined}
        target="0"
        note={`of ${count(state.audit.reads)} checked`}
      />
    </div>
  );
}
