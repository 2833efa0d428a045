// Where a chart's points go, whatever draws them.
import { type Axis, type Chart, clock } from './report.ts';

export interface Scale {
  from: number;
  to: number;
  /** From 0 at the start of the axis to 1 at its end. */
  place(value: number): number;
}

export function scalesOf({ curves, marks = [], x, y }: Chart): { x: Scale; y: Scale } {
  const points = curves.flatMap((curve) => curve.points);
  const xs = [...points.map(([value]) => value), ...marks.map((mark) => mark.x)].filter((value) => !x.log || value > 0);
  const highest = points.reduce((most, [, value]) => Math.max(most, value ?? 0), 0);
  const top = y.unit === 'share' && highest <= 1 ? 1 : roundUp(highest || 1);
  const [from, to] = [Math.min, Math.max].map((pick) => xs.reduce((a, b) => pick(a, b), xs[0] ?? 1));
  return { x: scale(from as number, to as number, x.log ? Math.log : Number), y: scale(0, top, Number) };
}

function scale(from: number, to: number, warp: (value: number) => number): Scale {
  const length = warp(to) - warp(from);
  return { from, to, place: (value) => (length ? Math.max((warp(value) - warp(from)) / length, 0) : 0.5) };
}

/** To a number whose half is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.2, 1.6, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });

export function axisText({ unit }: Axis, value: number): string {
  switch (unit) {
    case 'share':
      return `${compact.format(value * 100)}%`;
    case 'count':
      return compact.format(value);
    case 'ms':
      return value < 1000 ? `${compact.format(value)} ms` : `${compact.format(value / 1000)} s`;
    case 'bytes': {
      const power = Math.min(Math.floor(Math.log10(Math.max(value, 1)) / 3), 4);
      return `${compact.format(value / 1000 ** power)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
    }
    case 'seconds':
      if (value < 120) return `${compact.format(value)} s`;
      return value < 3600 ? `${clock(value).replace(/:00$/, '')} min` : `${compact.format(value / 3600)} h`;
  }
}
