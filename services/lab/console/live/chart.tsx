import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { clock, percent } from '../../src/report.ts';
import type { Series } from '../../src/server/prometheus.ts';
import type { LabState } from '../../src/server/view-routes.ts';

export interface Line {
  label: string;
  points: Series[string] | undefined;
  /** The name of a CSS colour variable. */
  colour: string;
  dashed?: boolean;
}

interface ChartProps {
  title: string;
  state: LabState;
  /** Always the same lines, in the same order. */
  lines: Line[];
  /** Shares at which to rule a line. The axis is labelled once, so other shares need another `key`. */
  targets: number[];
}

const FONT = '14px system-ui, sans-serif';

/** Shares from 0 to 1 over the last few minutes, with each change of stage marked. */
export function Chart(props: ChartProps): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;

  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const chart = createPlot(element, () => latest.current);
    const resizer = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    resizer.observe(element);
    plot.current = chart;
    return () => {
      resizer.disconnect();
      chart.destroy();
    };
  }, []);
  useEffect(() => plot.current?.setData(dataOf(props)));
  const stages = stageChanges(props.state).map(({ stage }) => stage);

  return (
    <section class="card chart">
      <header>
        <h2>{props.title}</h2>
        {props.lines.map(({ label, colour, dashed }) => (
          <span
            key={label}
            class="key"
            style={{ '--line': `var(--${colour})`, '--style': dashed ? 'dotted' : 'solid' }}
          >
            {label}
          </span>
        ))}
      </header>
      <div
        ref={holder}
        class="canvas"
        role="img"
        aria-label={`${props.title} over the last two minutes. Stages: ${stages.join(', ') || 'unknown'}.`}
      />
    </section>
  );
}

/** Time is in seconds before now. */
function dataOf({ state: { time, chartSeconds }, lines }: ChartProps): uPlot.AlignedData {
  const ages = Array.from({ length: chartSeconds + 1 }, (_, n) => n - chartSeconds);
  const values = lines
    .map(({ points }) => new Map(points))
    .map((byTime) => ages.map((age) => byTime.get(Math.floor(time) + age) ?? null));
  return [ages, ...values];
}

function createPlot(element: HTMLElement, props: () => ChartProps): uPlot {
  // The theme's colours are light-dark() pairs, which only the browser can resolve.
  const colour = (name: string) => (): string => {
    element.style.color = `var(--${name})`;
    return getComputedStyle(element).color;
  };
  const axis = { stroke: colour('muted'), font: FONT, ticks: { show: false }, grid: { show: false } };

  function drawMarks(chart: uPlot): void {
    const { ctx, bbox } = chart;
    const { targets, state } = props();
    const scale = devicePixelRatio;
    ctx.save();
    Object.assign(ctx, {
      font: `600 ${14 * scale}px system-ui, sans-serif`,
      textAlign: 'left',
      textBaseline: 'bottom',
      fillStyle: colour('muted')(),
    });
    for (const share of [0, ...targets])
      ctx.fillRect(bbox.left, chart.valToPos(share, 'y', true), bbox.width, share ? scale : scale / 2);
    ctx.fillStyle = colour('ink')();
    Object.assign(ctx, { strokeStyle: ctx.fillStyle, lineWidth: scale });
    ctx.setLineDash([]);
    // The label of a short stage moves left, to make room for the next one's, and its line leans over to it.
    let takenFrom = ctx.canvas.width;
    for (const { stage, at } of stageChanges(state).toReversed()) {
      const x = Math.max(chart.valToPos(at - Math.floor(state.time), 'x', true), bbox.left);
      const label = Math.min(x, takenFrom - ctx.measureText(stage).width - 10 * scale);
      if (label < 0) break;
      const foot = bbox.top - 7 * scale;
      if (x > bbox.left)
        ctx.stroke(new Path2D(`M${x} ${bbox.top + bbox.height} V${bbox.top} L${label} ${foot} v${-14 * scale}`));
      ctx.fillText(stage, label + 5 * scale, foot + scale);
      takenFrom = label;
    }
    ctx.restore();
  }

  const options: uPlot.Options = {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [23, 62, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false }, y: { range: (_chart, _min, max) => [0, Math.max(1, max ?? 0)] } },
    axes: [
      {
        ...axis,
        size: 22,
        incrs: [30, 60],
        values: (_chart, ages) => ages.map((age) => (age === 0 ? 'now' : `−${clock(-age)}`)),
      },
      {
        ...axis,
        size: 48,
        splits: () => [0, ...props().targets],
        values: (_chart, shares) => shares.map((share) => percent(share, 0)),
      },
    ],
    series: [
      {},
      ...props().lines.map((line) => ({
        stroke: colour(line.colour),
        width: line.dashed ? 2 : 3.5,
        dash: line.dashed ? [3, 4] : undefined,
        points: { show: false },
      })),
    ],
    hooks: { drawAxes: [drawMarks] },
  };
  return new uPlot(options, dataOf(props()), element);
}

function stageChanges({ readings }: LabState): { stage: string; at: number }[] {
  const starts = Object.entries(readings?.stage ?? {}).flatMap(([stage, points]) =>
    points.filter(([at], n) => at - (points[n - 1]?.[0] ?? 0) > 1).map(([at]) => ({ stage, at })),
  );
  return starts.sort((a, b) => a.at - b.at);
}
