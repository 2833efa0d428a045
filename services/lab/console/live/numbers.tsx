import type { JSX } from 'preact';
import { CLAIM } from '../../../../loadtest/lib/model.ts';
import { count, percent } from '../../src/report.ts';
import type { LabState } from '../../src/server/view-routes.ts';
import type { Now } from '../now.ts';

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
      <strong style={{ '--length': value.length }}>{value}</strong>
      <div>
        <h2>{name}</h2>
        <p class="target">
          {met === undefined ? '' : met ? '✓ ' : '✗ '}
          {target}
        </p>
        <p>{note}</p>
      </div>
    </section>
  );
}

/** Six seconds of traffic wander this far around the long-run hit rate. */
const WANDER = 0.025;

/** A few reads from the Shop say nothing about a target. */
const JUDGED_PAGES_A_SECOND = 5;

export function Numbers({ state, now }: { state: LabState; now: Now }): JSX.Element {
  const { load, hitRate, predictedHitRate, rates } = now;
  const shown = (share: number | null): string => (share === null ? '–' : percent(share, 0));
  const busy = rates !== null && rates.pages >= JUDGED_PAGES_A_SECOND;
  // The example's claims are about its own traffic. A user's log has only its prediction to meet.
  const ownLog = state.run?.name === 'load replay';
  const predicted = predictedHitRate === null ? 'of page reads' : `the model says ${shown(predictedHitRate)}`;
  return (
    <div class="numbers">
      <Figure
        name="Database load"
        value={shown(load)}
        met={load !== null && busy && !ownLog ? load < CLAIM.loadAfter + 0.005 : undefined}
        target={ownLog ? 'no target' : `target ${shown(CLAIM.loadAfter)} or less`}
        note={load === null ? 'unknown' : `CPU, of ${state.budgetCores} cores`}
      />
      <Figure
        name="Hit rate"
        value={shown(hitRate)}
        met={hitRate !== null && busy && !ownLog ? hitRate >= CLAIM.hitRate - WANDER : undefined}
        target={ownLog ? `predicted ${shown(predictedHitRate)}` : `target about ${shown(CLAIM.hitRate)}`}
        note={rates ? (ownLog ? 'on your log' : predicted) : 'unknown'}
      />
      <Figure
        name="Stale reads"
        value={count(state.audit.stale)}
        met={state.audit.reads > 0 ? state.audit.stale === 0 : undefined}
        target="target 0"
        note={`of ${count(state.audit.reads)} checked`}
      />
    </div>
  );
}
