import type { JSX } from 'preact';
import type { Block, Report } from '../src/report.ts';

const CELL_TONES: Record<string, string> = { met: 'good', MISSED: 'bad' };

export function ReportView({ report }: { report: Report }): JSX.Element {
  return (
    <div class="report">
      {report.blocks.map((block, n) => (
        <section key={n} class={block.kind}>
          {'title' in block && block.title && <h3>{block.title}</h3>}
          {draw(block)}
        </section>
      ))}
    </div>
  );
}

function draw(block: Block): JSX.Element {
  switch (block.kind) {
    case 'text':
      return <p class={block.tone}>{block.text}</p>;
    case 'code':
      return <pre>{block.source}</pre>;
    case 'table':
      return (
        <table>
          <thead>
            <tr>
              {block.head.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {block.rows.map((row, n) => (
              <tr key={n} class={row[0] ? 'first' : ''}>
                {row.map((cell, column) => (
                  <td key={column} class={CELL_TONES[cell]}>
                    {cell}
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
          {block.steps.map(({ actor, text, tone }, n) => (
            <li key={n} class={tone}>
              <b dir="auto">{actor}</b>
              <span>
                {text}
                {tone && (tone === 'good' ? ' ✓' : ' ✗')}
              </span>
            </li>
          ))}
        </ol>
      );
    case 'bars': {
      const most = Math.max(...block.bars.map(({ value }) => value)) || 1;
      return (
        <ul>
          {block.bars.map(({ label, value, text, tone }, n) => (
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
