import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { CHART_CSS, chartHtml } from '../../src/html/chart.ts';
import { type Block, type Chart, count } from '../../src/report.ts';
import { Button } from '../form.tsx';

const CELL_TONES: Record<string, string> = { met: 'good', MISSED: 'bad' };
/** However long a report is, a page shows this many rows of a block, and characters of a row, until asked for more. */
const ROWS = 40;
const CHARACTERS = 600;

export function Blocks({ blocks }: { blocks: Block[] }): JSX.Element {
  return (
    <div class="report">
      {blocks.map((block, n) => (
        <Section key={n} block={block} />
      ))}
    </div>
  );
}

/** `chartHtml` escapes every word of a chart. */
export function Charts({ charts }: { charts: Chart[] }): JSX.Element {
  return (
    <div class="charts">
      <style>{CHART_CSS}</style>
      {charts.map((chart) => (
        <div key={chart.title} dangerouslySetInnerHTML={{ __html: chartHtml(chart) }} />
      ))}
    </div>
  );
}

export function Words({ of }: { of: string }): JSX.Element {
  const [whole, setWhole] = useState(false);
  if (of.length <= CHARACTERS) return <>{of}</>;
  return (
    <>
      {whole ? of : `${of.slice(0, CHARACTERS)}…`}{' '}
      <Button onClick={() => setWhole(!whole)}>{whole ? 'Less' : 'More'}</Button>
    </>
  );
}

function Section({ block }: { block: Block }): JSX.Element {
  const [shown, setShown] = useState(ROWS);
  const { length } = 'rows' in block ? block.rows : 'steps' in block ? block.steps : 'bars' in block ? block.bars : [];
  return (
    <section class={block.kind}>
      {'title' in block && block.title && <h3>{block.title}</h3>}
      {draw(block, shown)}
      {length > ROWS && (
        <Button off={shown >= length} onClick={() => setShown(shown * 4)}>
          {shown >= length ? `That is all ${count(length)}` : `${count(shown)} of ${count(length)}: show more`}
        </Button>
      )}
    </section>
  );
}

function draw(block: Block, shown: number): JSX.Element {
  switch (block.kind) {
    case 'text':
      return (
        <p class={block.tone}>
          <Words of={block.text} />
        </p>
      );
    case 'code':
      return <pre>{block.source}</pre>;
    case 'table':
      return (
        <table class={block.head.length > 3 ? 'wide' : ''}>
          <thead>
            <tr>
              {block.head.map((name, column) => (
                <th key={column}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {block.rows.slice(0, shown).map((row, n) => (
              <tr key={n} class={row[0] ? 'first' : ''}>
                {row.map((cell, column) => (
                  <td key={column} class={CELL_TONES[cell]} data-column={block.head[column]}>
                    {cell ? <Words of={cell} /> : null}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    case 'timeline':
      return (
        <ol>
          {block.steps.slice(0, shown).map(({ actor, text, tone }, n) => (
            <li key={n} class={tone}>
              <b dir="auto">
                <Words of={actor} />
              </b>
              <span>
                <Words of={text} />
                {tone && (tone === 'good' ? ' ✓' : ' ✗')}
              </span>
            </li>
          ))}
        </ol>
      );
    case 'bars': {
      const most = block.bars.reduce((largest, { value }) => Math.max(largest, value), 0) || 1;
      return (
        <ul>
          {block.bars.slice(0, shown).map(({ label, value, text, tone }, n) => (
            <li key={n}>
              <b>{label}</b>
              <span>
                <i class={tone} style={{ width: `${(55 * value) / most}%` }} />
                {text}
              </span>
            </li>
          ))}
        </ul>
      );
    }
  }
}
