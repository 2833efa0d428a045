// What a command has to say, in a form that the terminal and the console can both draw.

export type Tone = 'good' | 'bad';

export interface Step {
  actor: string;
  text: string;
  tone?: Tone;
}

export interface Bar {
  label: string;
  value: number;
  text: string;
  tone?: Tone;
}

export type Block =
  | { kind: 'text'; text: string; tone?: Tone }
  | { kind: 'table'; title?: string; head: string[]; rows: string[][] }
  | { kind: 'timeline'; title: string; steps: Step[] }
  | { kind: 'bars'; title: string; bars: Bar[] }
  | { kind: 'code'; title: string; source: string };

export interface Axis {
  label: string;
  /** A share is from 0 to 1, and is shown as a percentage. */
  unit: 'share' | 'count' | 'seconds' | 'ms' | 'bytes';
}

export interface Curve {
  label: string;
  /** In rising order of x. A null leaves a gap. */
  points: [x: number, y: number | null][];
  dashed?: boolean;
}

export interface Chart {
  title: string;
  x: Axis & { log?: boolean };
  y: Axis;
  curves: Curve[];
  /** Places on the x axis where something happened. */
  marks?: { x: number; label: string }[];
}

export interface Report {
  ok: boolean;
  /** The verdict in a sentence or two, in the tone of `ok`. A page shows it first, and a terminal last. */
  conclusion?: string;
  blocks: Block[];
  /** Drawn after the blocks. */
  charts?: Chart[];
  /** What `--json` prints, together with `ok`. */
  data: object;
}

export const text = (words: string, tone?: Tone): Block => ({ kind: 'text', text: words, tone });
export const table = (head: string[], rows: string[][], title?: string): Block => ({
  kind: 'table',
  title,
  head,
  rows,
});
export const toneOf = (good: boolean): Tone => (good ? 'good' : 'bad');

export const percent = (share: number, digits = 1): string => `${(share * 100).toFixed(digits)}%`;
export const count = (value: number): string => Math.round(value).toLocaleString('en-US');
export const clock = (seconds: number): string =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)] ?? 0;
}
