import { CLAIM, MIX } from '../../../../loadtest/lib/model.ts';
import type { Stage } from '../../../api/src/switches/switches.ts';
import { count, percent } from '../report.ts';
import type { Measured, Metered } from './measure.ts';

export const LOAD_TOLERANCE = 0.04;

export interface Finding {
  stage: Stage;
  figure: string;
  claimed: string;
  predicted: string;
  measured: string;
  /** Undefined for a figure that is only shown. */
  ok?: boolean;
}

/**
 * Holds one stage's figures against the claims. `predicted` is the model's hit rate.
 * `tuned` has to beat `cachedLoad`; in a run without `cached`, it has to meet the claim that `cached` is held to.
 */
export function judgeStage(
  stage: Stage,
  measured: Measured,
  predicted: number,
  quick: boolean,
  cachedLoad?: number,
): Finding[] {
  const { hitRate, primaryLoad, readShare, queriesPerPage, errors, droppedIterations, staleReads } = measured;
  const near = (value: number, target: number, tolerance: number): boolean => Math.abs(value - target) <= tolerance;
  const tolerance = quick ? 0.015 : 0.01;
  // A catalogue too small to bring the model down to the claim is held to the model's higher figure.
  const expected = Math.max(predicted, CLAIM.hitRate);
  const belowClaim: [string, boolean] = [`≤ ${percent(CLAIM.loadAfter, 0)}`, primaryLoad <= CLAIM.loadAfter];

  const claims: Record<Stage, Record<'hits' | 'load', [claimed: string, ok: boolean]>> = {
    baseline: {
      hits: ['0%', hitRate === 0],
      load: [
        `${percent(CLAIM.loadBefore, 0)} ± ${LOAD_TOLERANCE * 100}`,
        near(primaryLoad, CLAIM.loadBefore, LOAD_TOLERANCE),
      ],
    },
    cached: {
      hits: [`${percent(expected, 0)} ± ${tolerance * 100}`, near(hitRate, expected, tolerance)],
      load: belowClaim,
    },
    tuned: {
      hits: [`predicted ± ${tolerance * 100}`, near(hitRate, predicted, tolerance)],
      load: cachedLoad === undefined ? belowClaim : ['< cached', primaryLoad < cachedLoad],
    },
  };
  const { hits, load } = claims[stage];
  const queriesPerLoad = stage === 'tuned' ? 1 : CLAIM.queriesPerPage;
  const faults = [errors, droppedIterations, staleReads];

  const row = (figure: string, claimed: string, model: string, value: string, ok?: boolean): Finding => ({
    stage,
    figure,
    claimed,
    predicted: model,
    measured: value,
    ok,
  });
  return [
    row('primary load', load[0], '', percent(primaryLoad), load[1]),
    row('replica load', '', '', percent(measured.replicaLoad)),
    row('primary + replica', '', '', percent(measured.totalLoad)),
    row('hit rate', hits[0], percent(predicted), percent(hitRate), hits[1]),
    row(
      'hit rate seen by k6',
      'the same',
      '',
      percent(measured.hitRateSeenByK6),
      near(measured.hitRateSeenByK6, hitRate, 0.005),
    ),
    stage === 'baseline'
      ? row(
          'queries a page',
          String(CLAIM.queriesPerPage),
          '',
          queriesPerPage.toFixed(2),
          near(queriesPerPage, CLAIM.queriesPerPage, 0.1),
        )
      : row('queries a page', '', (queriesPerLoad * (1 - predicted)).toFixed(2), queriesPerPage.toFixed(2)),
    row(
      'reads',
      percent(CLAIM.readShare, 0),
      percent(1 - MIX.edits),
      percent(readShare),
      near(readShare, CLAIM.readShare, 0.01),
    ),
    row('requests/s, p99', '', '', `${count(measured.rps)}, ${measured.p99Ms.toFixed(1)} ms`),
    row(
      'errors, dropped, stale',
      '0, 0, 0',
      '',
      faults.join(', '),
      faults.every((value) => value === 0),
    ),
  ];
}

/** The figures of a window that was stopped part way, which are shown and not judged. */
export function showPart(stage: Stage, part: Metered, predicted: number): Finding[] {
  return [
    ['primary load', percent(part.primaryLoad)],
    ['replica load', percent(part.replicaLoad)],
    ['primary + replica', percent(part.totalLoad)],
    ['hit rate', percent(part.hitRate), percent(predicted)],
    ['queries a page', part.queriesPerPage.toFixed(2)],
  ].map(([figure = '', measured = '', model = '']) => ({ stage, figure, claimed: '', predicted: model, measured }));
}
