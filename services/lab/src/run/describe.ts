// A saved run in words, for the terminal and the HTML report.
import { type Chart, clock, type Report, table } from '../report.ts';
import { OUTCOME_LABELS, type RunSummary, type SavedRun } from './saved.ts';

const LONGEST_VALUE = 200;

export const timeOf = ({ startedAt }: RunSummary): string => `${startedAt.slice(0, 19).replace('T', ' ')} UTC`;

export function valueText(value: unknown): string {
  const letters = [...(typeof value === 'string' || Array.isArray(value) ? `${value}` : JSON.stringify(value))];
  return letters.slice(0, LONGEST_VALUE).join('') + (letters.length > LONGEST_VALUE ? '…' : '');
}

export const pairsText = (values: object): string =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${valueText(value)}`)
    .join(' ');

export function factsOf(run: RunSummary): [string, string][] {
  return [
    ['run', run.name],
    ['id', run.id],
    ['started', timeOf(run)],
    ['lasted', clock(Math.round(run.seconds))],
    ['stage', run.stage ?? '-'],
    ['verdict', OUTCOME_LABELS[run.outcome]],
  ];
}

/** The run's own JSON, with when and how it ran. */
export function dataOf({ report, charts: _, ...summary }: SavedRun): object {
  return { ...summary, ...report.data };
}

export const chartsOf = (run: SavedRun): Chart[] => [...(run.report.charts ?? []), ...run.charts];

/** The run's own report, with when and how it ran. */
export function describe(run: SavedRun): Report {
  const { report } = run;
  const circumstances = [
    ...factsOf(run),
    ['inputs', pairsText(run.inputs) || 'the defaults'],
    ...(run.switches ? [['switches', pairsText(run.switches)]] : []),
    ...run.changes.map(({ atSeconds, text }) => [`at ${clock(atSeconds)}`, text]),
  ];
  return {
    ...report,
    blocks: [...report.blocks, table([], circumstances, 'How it ran')],
    charts: chartsOf(run),
    data: dataOf(run),
  };
}
