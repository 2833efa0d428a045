// A chart with no script. Only the lines stretch with the page: the labels are HTML, and keep their size.
import { axisText, scalesOf } from '../plot.ts';
import type { Chart, Curve } from '../report.ts';
import { html, type Markup } from './html.ts';

const COLOURS = 6;

export const CHART_CSS = `
.plot{margin:0;--c0:#0a8a5c;--c1:#d45a0c;--c2:#3573e0;--c3:#a74fc9;--c4:#9a8200;--c5:#d6336c}
.plot figcaption{font-weight:700}
.plot-legend{display:flex;flex-wrap:wrap;gap:0 1em;font-size:.85em;overflow-wrap:anywhere}
.plot-legend i{display:inline-block;width:1.4em;margin-right:.3em;vertical-align:middle;border-top:3px solid}
.plot-legend .dashed{border-top-style:dotted}
.plot-grid{display:grid;grid-template-columns:auto minmax(0,1fr);gap:.2em .4em;margin-top:.9em;font-size:.8em}
.plot-y{display:flex;flex-direction:column;justify-content:space-between;text-align:right;line-height:0;white-space:nowrap}
.plot-x{grid-column:2;display:flex;justify-content:space-between;gap:1em;text-align:center}
.plot-x span:not(:nth-child(2)){white-space:nowrap}
.plot-area{position:relative;height:12em}
.plot-area svg{display:block;width:100%;height:100%;overflow:visible}
.plot-area path{fill:none;stroke:currentColor;stroke-width:2;stroke-linecap:round;stroke-linejoin:round;vector-effect:non-scaling-stroke}
.plot-area .dashed{stroke-dasharray:2 5}
.plot-area .rule{stroke-width:1;opacity:.3}
.plot-area span{position:absolute;padding:0 .3em;white-space:nowrap;background:color-mix(in srgb,Canvas 85%,transparent)}`;

export function drawChart(chart: Chart): Markup {
  const { x, y } = scalesOf(chart);
  const at = (share: number): string => (share * 100).toFixed(2);
  const marks = (chart.marks ?? []).map(({ label, ...mark }) => ({ label, place: x.place(mark.x) }));

  // Each stretch starts with a line of no length, so that a lone point shows as a dot.
  const pathOf = ({ points }: Curve): string =>
    points
      .map(([across, up], n) => {
        if (up === null) return '';
        const point = `${at(x.place(across))} ${at(1 - y.place(up))}`;
        return (points[n - 1]?.[1] ?? null) === null ? `M${point}h0` : `L${point}`;
      })
      .join('');
  const look = ({ dashed }: Curve, n: number): Markup =>
    html`class="${dashed && 'dashed'}" style="color:var(--c${n % COLOURS})"`;
  const labels = marks.map(({ label, place }, n) => {
    const side = place < 0.6 ? `left:${at(place)}` : `right:${at(1 - place)}`;
    return html`<span style="${side}%;top:${0.3 + (n % 8) * 1.3}em">${label}</span>`;
  });

  return html`<figure class="plot"><figcaption>${chart.title}</figcaption>
<div class="plot-legend">${chart.curves.map((curve, n) => html`<span><i ${look(curve, n)}></i>${curve.label}</span>`)}</div>
<div class="plot-grid">
<div class="plot-y">${[y.to, y.to / 2, 0].map((value) => html`<span>${axisText(chart.y, value)}</span>`)}</div>
<div class="plot-area"><svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="${chart.y.label}, by ${chart.x.label}">
<path class="rule" d="M0 0h100M0 50h100M0 100h100${marks.map(({ place }) => `M${at(place)} 0v100`)}"/>
${chart.curves.map((curve, n) => html`<path ${look(curve, n)} d="${pathOf(curve)}"/>`)}
</svg>${labels}</div>
<div class="plot-x"><span>${axisText(chart.x, x.from)}</span><span>${chart.x.label}${chart.x.log && ' (log scale)'}</span><span>${axisText(chart.x, x.to)}</span></div>
</div></figure>`;
}

export const chartHtml = (chart: Chart): string => drawChart(chart).source;
