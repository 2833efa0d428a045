// A report as one file, which has no script and asks the network for nothing.
import { type Block, type Report, toneOf } from '../report.ts';
import { describe, timeOf } from '../run/describe.ts';
import { type Comparison, OUTCOME_LABELS, type SavedRun } from '../run/saved.ts';
import { drawChart } from './chart.ts';
import { html, Markup } from './html.ts';
import { STYLES } from './styles.ts';

const CELL_TONES = new Map([
  ['met', 'good'],
  ['MISSED', 'bad'],
]);
/** On a phone, a table with more columns than this becomes a list, with each figure under its heading. */
const NARROW_COLUMNS = 4;
/** Marks a cell that is never broken inside a word or a number. Only a very long word may be. */
const short = (words: string): 'short' | false => !/\S{13}/.test(words) && 'short';

export const runPage = (run: SavedRun): string =>
  page(run.name, `${OUTCOME_LABELS[run.outcome]} · ${timeOf(run)}`, describe(run));

export const comparisonPage = ({ a, b, report }: Comparison): string =>
  page('Two runs compared', `A is ${a.name}, run ${a.id}. B is ${b.name}, run ${b.id}.`, report);

function page(title: string, subtitle: string, { ok, conclusion, blocks, charts = [] }: Report): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,"><title>${title} · Shelflife</title><style>${new Markup(STYLES)}</style></head>
<body><header><h1>${title}</h1><p class="quiet">${subtitle}</p></header><main>
${conclusion && html`<p class="conclusion ${toneOf(ok)}">${conclusion}</p>`}
${blocks.map((block) => html`<section>${'title' in block && block.title && html`<h2>${block.title}</h2>`}${draw(block)}</section>\n`)}
<div class="charts">${charts.map(drawChart)}</div>
</main><footer class="quiet">Measured by Shelflife.</footer></body></html>
`.source;
}

function draw(block: Block): Markup {
  switch (block.kind) {
    case 'text':
      return html`<p class="${block.tone}">${block.text}</p>`;
    case 'code':
      return html`<pre>${block.source}</pre>`;
    case 'table': {
      const cell = (words: string, column: number): Markup =>
        html`<td data-head="${block.head[column]}" class="${CELL_TONES.get(words)} ${short(words)}">${words}</td>`;
      return html`<table class="${block.head.length > NARROW_COLUMNS && 'wide'}">
<thead><tr>${block.head.map((name) => html`<th class="${short(name)}">${name}</th>`)}</tr></thead>
<tbody>${block.rows.map((row) => html`<tr>${row.map(cell)}</tr>`)}</tbody></table>`;
    }
    case 'timeline':
      return html`<ol>${block.steps.map(
        ({ actor, text, tone }) =>
          html`<li class="${tone}"><b><bdi>${actor}</bdi></b><span>${text}${tone && (tone === 'good' ? ' ✓' : ' ✗')}</span></li>`,
      )}</ol>`;
    case 'bars': {
      const most = Math.max(...block.bars.map(({ value }) => value)) || 1;
      return html`<ul>${block.bars.map(
        ({ label, value, text, tone }) =>
          html`<li><b>${label}</b><span class="${tone}">${text}<i style="width:${((100 * value) / most).toFixed(1)}%"></i></span></li>`,
      )}</ul>`;
    }
  }
}
