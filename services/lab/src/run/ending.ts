// How a run's report follows from the way it ended.
import type { Report } from '../report.ts';
import { OUTCOME_LABELS, type Outcome } from './saved.ts';

/** Why a run is not whole. */
export interface Cut {
  outcome: Exclude<Outcome, 'passed' | 'failed'>;
  reason: string;
}

export interface Ending {
  outcome: Outcome;
  report: Report & { conclusion: string };
}

export const STOPPED: Cut = { outcome: 'stopped', reason: 'Stopped.' };

const CAVEATS: Record<Cut['outcome'], string> = {
  stopped: 'These are the figures so far.',
  spoiled: 'Its figures would mislead, so they are left out. Run it again.',
  error: 'These are the figures until then.',
};

/** `report` is whatever the job returned. A run that was cut short keeps none of its own verdicts. */
export function ending(id: string, report: Report | undefined, cut: Cut | undefined): Ending {
  if (report && !cut) {
    const outcome = report.ok ? 'passed' : 'failed';
    const conclusion = report.conclusion ?? `${OUTCOME_LABELS[outcome]}.`;
    return { outcome, report: { ...report, conclusion, data: { id, ...report.data } } };
  }
  const { outcome, reason } = cut ?? STOPPED;
  const kept = outcome === 'spoiled' ? undefined : report;
  return {
    outcome,
    report: {
      ok: false,
      conclusion: kept?.blocks.length || outcome === 'spoiled' ? `${reason} ${CAVEATS[outcome]}` : reason,
      blocks: kept?.blocks.filter((block) => !(block.kind === 'text' && block.tone)) ?? [],
      charts: kept?.charts,
      data: { id, ...kept?.data, outcome, error: reason },
    },
  };
}
