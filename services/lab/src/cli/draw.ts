// A report as lines for a terminal. All of its text passes through `plain`, since any of it may be a user's.
import { styleText } from 'node:util';
import Table from 'cli-table3';
import { axisText, scalesOf } from '../plot.ts';
import { type Block, type Chart, type Report, type Tone, text, toneOf } from '../report.ts';
import { plain, plainLine } from './plain.ts';

const BAR_WIDTH = 36;
const CURVE_WIDTH = 40;
const LEVELS = '▁▂▃▄▅▆▇█';

export function drawReport({ ok, conclusion, blocks, charts = [] }: Report): string {
  const drawBlock = (block: Block): string => titled('title' in block ? block.title : undefined, linesOf(block));
  return [
    ...blocks.map(drawBlock),
    ...charts.map(drawChart),
    ...(conclusion ? [drawBlock(text(conclusion, toneOf(ok)))] : []),
  ].join('\n\n');
}

function paint(words: string, tone: Tone | 'title' | undefined): string {
  const styles = { good: 'green', bad: 'red', title: 'bold' } as const;
  return tone && process.stdout.isTTY && process.stdout.hasColors() ? styleText(styles[tone], words) : words;
}

function titled(title: string | undefined, lines: string[]): string {
  return [...(title ? [paint(plainLine(title), 'title')] : []), ...lines].join('\n');
}

const wrap = (words: string): string => words.replace(/(?!.{1,100}$)(.{1,100}) /gm, '$1\n');

/** Each label, set right in a column, before its text. */
function labelled(rows: [label: string, rest: string][]): string[] {
  const width = Math.max(...rows.map(([label]) => plainLine(label).length));
  return rows.map(([label, rest]) => `  ${plainLine(label).padStart(width)} ${rest}`);
}

function linesOf(block: Block): string[] {
  switch (block.kind) {
    case 'text':
      return [paint(wrap(plain(block.text)), block.tone)];
    case 'table': {
      const table = new Table({ head: block.head.map(plainLine), style: { head: [], border: [], compact: true } });
      table.push(...block.rows.map((row) => row.map((cell) => wrap(plainLine(cell)))));
      return [table.toString()];
    }
    case 'timeline': {
      const marks = { good: ' ✓', bad: ' ✗', none: '' };
      return labelled(
        block.steps.map(({ actor, text, tone }) => [
          actor,
          `│ ${paint(plainLine(text) + marks[tone ?? 'none'], tone)}`,
        ]),
      );
    }
    case 'bars': {
      const most = Math.max(...block.bars.map(({ value }) => value)) || 1;
      const bar = (value: number): string => '█'.repeat(Math.ceil((Math.max(value, 0) / most) * BAR_WIDTH));
      return labelled(
        block.bars.map(({ label, value, text, tone }) => [label, `${paint(bar(value), tone)} ${plainLine(text)}`]),
      );
    }
    case 'code':
      return plain(block.source)
        .split('\n')
        .map((line) => `    ${line}`);
  }
}

/** One line of rising and falling blocks for each curve, and its range. */
function drawChart(chart: Chart): string {
  const { x, y } = scalesOf(chart);
  const rows = chart.curves.map(({ label, points }): [string, string] => {
    const cells = Array.from({ length: CURVE_WIDTH }, (_, column) => {
      const value =
        points.findLast(([across]) => Math.round(x.place(across) * (CURVE_WIDTH - 1)) <= column)?.[1] ?? null;
      return value === null ? ' ' : LEVELS[Math.round(y.place(value) * (LEVELS.length - 1))];
    });
    const values = points.flatMap(([, value]) => value ?? []).sort((a, b) => a - b);
    const range = [...values.slice(0, 1), ...values.slice(-1)].map((value) => axisText(chart.y, value));
    return [label, `${cells.join('')} ${[...new Set(range)].join(' to ')}`];
  });
  const span = `${chart.x.label}: ${axisText(chart.x, x.from)} to ${axisText(chart.x, x.to)}`;
  return titled(`${chart.title} (${span})`, labelled(rows));
}
