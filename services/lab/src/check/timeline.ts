import type { Block, Step } from '../report.ts';
import type { Read, Violation, Write } from './history.ts';

const TITLES = {
  staleReads: 'Stale read',
  tornPages: 'Torn page',
  lostWrites: 'Lost or doubled write',
  oversold: 'Oversold',
};

export function timelineOf({ kind, id, why, operations }: Violation): Block {
  const events = operations.flatMap((operation) => [
    { at: operation.start, actor: operation.via, text: `${'kind' in operation ? operation.kind : 'read'} sent` },
    { at: operation.end, actor: operation.via, text: resultOf(operation) },
  ]);
  return timeline(`${TITLES[kind]}: product ${id}`, events, why);
}

/** The events in order, timed from the first, and then what was wrong with them. */
export function timeline(title: string, events: (Step & { at: number })[], verdict: string): Block {
  const inOrder = events.toSorted((a, b) => a.at - b.at);
  const steps = inOrder.map(({ at, actor, text }) => ({
    actor,
    text: `+${(at - (inOrder[0]?.at ?? 0)).toFixed(1)} ms  ${text}`,
  }));
  return { kind: 'timeline', title, steps: [...steps, { actor: 'verdict', text: verdict, tone: 'bad' }] };
}

function resultOf(operation: Read | Write): string {
  if ('kind' in operation)
    return `${operation.kind} ${operation.outcome}${operation.version ? ` as version ${operation.version}` : ''}`;
  if (!operation.shown) return 'read answers 404';
  const { version, priceMark, descriptionMark, available } = operation.shown;
  return `read shows version ${version} (price ${priceMark}, description ${descriptionMark}, stock ${available})`;
}
