import type { JSX } from 'preact';
import { count, percent } from '../src/report.ts';
import type { LabState } from '../src/server/view-routes.ts';
import type { Now } from './now.ts';

interface BoxProps {
  at: [x: number, y: number, width: number];
  name: string;
  note: string;
  kind?: string;
  down?: boolean;
  unused?: boolean;
}

const BOX_HEIGHT = 62;

function Box({ at: [x, y, width], name, note, kind = '', down, unused }: BoxProps): JSX.Element {
  return (
    <g class={`box ${kind} ${down ? 'down' : unused ? 'unused' : ''}`} transform={`translate(${x} ${y})`}>
      <rect x={-width / 2} y={-BOX_HEIGHT / 2} width={width} height={BOX_HEIGHT} rx="10" />
      <text class="name" y="-3">
        {name}
      </text>
      <text y="19">{down ? 'DOWN' : note}</text>
    </g>
  );
}

interface EdgeProps {
  path: string;
  label: [x: number, y: number];
  rate: number;
  total: number;
  kind?: string;
}

/** The wider the line, the larger its share of the traffic. */
function Edge({ path, label: [x, y], rate, total, kind = '' }: EdgeProps): JSX.Element {
  const idle = rate < 0.5;
  return (
    <g class={`edge ${kind} ${idle ? 'idle' : ''}`}>
      <path d={path} stroke-width={2 + (16 * rate) / Math.max(total, 50)} />
      <text x={x} y={y}>
        {count(rate)}/s
      </text>
    </g>
  );
}

export function Diagram({ state, now }: { state: LabState; now: Now }): JSX.Element {
  const { rates, instances, isDown, lagSeconds } = now;
  const switches = state.switches?.switches;
  const { total } = rates;
  const nodes = switches?.cacheNodes ?? 1;
  const loadOf = (share: number | null): string => (share === null ? '' : `${percent(share, 0)} load`);
  const behind = (lagSeconds ?? 0) < 1 ? `${count((lagSeconds ?? 0) * 1000)} ms` : `${count(lagSeconds ?? 0)} s`;

  return (
    <section class="card diagram">
      <h2>Who answers, in requests a second</h2>
      <svg
        viewBox="0 0 560 340"
        role="img"
        aria-label={`${count(total)} requests a second. Memory answers ${count(rates.memory)}, Redis ${count(rates.redis)}, the primary ${count(rates.primary)} and the replica ${count(rates.replica)}.`}
      >
        <Edge path="M58 66 V140" label={[104, 96]} rate={total} total={total} />
        <Edge path="M108 170 H190" label={[150, 216]} rate={total} total={total} />
        <Edge path="M245 140 V66" label={[288, 96]} rate={rates.memory} total={total} kind="cache" />
        <Edge path="M296 152 C365 152 355 36 430 36" label={[400, 120]} rate={rates.redis} total={total} kind="cache" />
        <Edge path="M296 172 H430" label={[390, 200]} rate={rates.primary} total={total} kind="primary" />
        <Edge
          path="M296 190 C365 190 345 304 430 304"
          label={[330, 276]}
          rate={rates.replica}
          total={total}
          kind="replica"
        />
        <g class="edge idle">
          <path d="M448 202 V273" stroke-width="2" stroke-dasharray="4 4" />
          <text class="lag" x="457" y="243">
            lag {behind}
          </text>
        </g>
        <Box at={[58, 36, 108]} name="Shoppers" note={state.run ? 'k6' : 'you'} />
        <Box
          at={[58, 170, 108]}
          name="nginx"
          note="gateway"
          down={!state.switches && !isDown('primary') && instances.up > 0}
        />
        <Box
          at={[245, 170, 112]}
          name="API"
          note={`${instances.up} of ${instances.all} up`}
          down={instances.all > 0 && instances.up === 0}
        />
        <Box
          at={[245, 36, 112]}
          name="Memory"
          note={switches?.memory === 'on' ? 'in process' : 'off'}
          kind="cache"
          unused={switches?.memory !== 'on'}
        />
        <Box
          at={[492, 36, 128]}
          name="Redis"
          note={switches?.cache === 'on' ? `${nodes} ${nodes === 1 ? 'node' : 'nodes'}` : 'locks only'}
          kind="cache"
          unused={switches?.cache !== 'on'}
          down={isDown('node0')}
        />
        <Box at={[492, 170, 128]} name="Primary" note={loadOf(now.load)} kind="primary" down={isDown('primary')} />
        <Box
          at={[492, 304, 128]}
          name="Replica"
          note={loadOf(now.replicaLoad)}
          kind="replica"
          unused={switches?.replica === 'off'}
          down={isDown('replica')}
        />
      </svg>
    </section>
  );
}
