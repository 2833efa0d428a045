import { type Chart, type Report, table, text } from '../report.ts';
import { chartsOf, dataOf, factsOf, valueText } from './describe.ts';
import { changeText, figuresIn, figureText, labelOf } from './figures.ts';
import { isWhole, LOAD_CHART, type SavedRun } from './saved.ts';

const MOST_ROWS = 200;

/** Sets two runs side by side. It judges neither, so it is always `ok`. */
export function compare(a: SavedRun, b: SavedRun): Report {
  const figures = paired(figuresOf(a), figuresOf(b));
  const settingsOf = (run: SavedRun): [string, unknown][] => Object.entries({ ...run.switches, ...run.inputs });
  const differences = paired(settingsOf(a), settingsOf(b)).filter((pair) => valueText(pair.a) !== valueText(pair.b));

  const factRows = paired(factsOf(a), factsOf(b)).map((pair) => [pair.name, `${pair.a}`, `${pair.b}`]);
  const figureRows = figures
    .slice(0, MOST_ROWS)
    .map(({ name, ...pair }) => [
      labelOf(name),
      ...[pair.a, pair.b].map((value) => (value === null ? '-' : figureText(name, value))),
      pair.a === null || pair.b === null ? '' : changeText(name, pair.a, pair.b),
    ]);
  const differenceRows = differences.map((pair) => [pair.name, valueText(pair.a ?? '-'), valueText(pair.b ?? '-')]);
  const warnings = [
    ...(a.name === b.name ? [] : [`These runs do different things: A is ${a.name}, and B is ${b.name}.`]),
    ...Object.entries({ A: a, B: b }).flatMap(([side, run]) =>
      isWhole(run.outcome) ? [] : [`${side} is not a whole run. ${run.conclusion}`],
    ),
  ];

  return {
    ok: true,
    data: { a: dataOf(a), b: dataOf(b), figures, differences },
    blocks: [
      ...warnings.map((warning) => text(warning, 'bad')),
      table(['', 'A', 'B'], factRows),
      figures.length > 0 ? table(['figure', 'A', 'B', 'change'], figureRows, 'Figures') : text('Neither has figures.'),
      ...(figures.length > MOST_ROWS ? [text(`The JSON has ${figures.length - MOST_ROWS} more.`)] : []),
      differences.length > 0
        ? table(['setting', 'A', 'B'], differenceRows, 'Inputs and switches that differ')
        : text('They began with the same inputs and switches.'),
    ],
    charts: overlay(a, b),
  };
}

/** A scenario's own figures are what k6 saw, so what it cost the databases comes from its chart. */
function figuresOf({ kind, report, charts }: SavedRun): [string, number][] {
  const loads = kind === 'load' ? charts.find(({ title }) => title === LOAD_CHART)?.curves : undefined;
  const means = (loads ?? []).map(({ label, points }): [string, number] => {
    const values = points.flatMap(([, value]) => value ?? []);
    return [`mean.${label}Load`, values.reduce((sum, value) => sum + value, 0) / values.length];
  });
  return [...figuresIn(report.data), ...means];
}

function paired<T>(a: [string, T][], b: [string, T][]): { name: string; a: T | null; b: T | null }[] {
  const [inA, inB] = [new Map(a), new Map(b)];
  const names = new Set([...inA.keys(), ...inB.keys()]);
  return [...names].map((name) => ({ name, a: inA.get(name) ?? null, b: inB.get(name) ?? null }));
}

/** The charts that both runs have, with A's measured curves dashed and B's solid. */
function overlay(a: SavedRun, b: SavedRun): Chart[] {
  const curvesOf = (side: 'A' | 'B', { curves }: Chart): Chart['curves'] =>
    curves
      .filter(({ dashed }) => !dashed)
      .map((curve) => ({ ...curve, label: `${side}: ${curve.label}`, dashed: side === 'A' }));

  return chartsOf(a).flatMap((chart) => {
    const other = chartsOf(b).find(({ title }) => title === chart.title);
    return other ? [{ ...chart, marks: [], curves: [...curvesOf('A', chart), ...curvesOf('B', other)] }] : [];
  });
}
