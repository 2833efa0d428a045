import type { JSX } from 'preact';
import { count, percent } from '../../src/report.ts';
import type { LabState } from '../../src/server/view-routes.ts';
import type { Group, Now } from '../now.ts';

interface BoxProps {
  at: [x: number, y: number, width: number];
  name: string;
  note: string;
  kind?: string;
  /** Its servers, or null if it is unknown whether they answer. */
  group: Group | null;
  unused?: boolean;
}

const BOX_HEIGHT = 62;

function healthOf(group: Group | null, note: string, unused?: boolean): [look: string, note: string] {
  if (!group) return ['unused', 'unknown'];
  if (group.up === 0) return ['down', 'DOWN'];
  if (group.up < group.all) return ['partly', `${group.up} of ${group.all} up`];
  return [unused ? 'unused' : '', note];
}

function Box({ at: [x, y, width], name, note, kind = '', group, unused }: BoxProps): JSX.Element {
  const [look, words] = healthOf(group, note, unused);
  return (
    <g class={`box ${kind} ${look}`} transform={`translate(${x} ${y})`}>
      <rect x={-width / 2} y={-BOX_HEIGHT / 2} width={width} height={BOX_HEIGHT} rx="10" />
      <text class="name" y="-3">
        {name}
      </text>
      <text y="19">{words}</text>
    </g>
  );
}

interface EdgeProps {
  path: string;
  label: [x: number, y: number];
  rate: number | undefined;
  total: number | undefined;
  kind?: string;
}

/** The wider the line, the larger its share of the traffic. */
function Edge({ path, label: [x, y], rate, total = 0, kind = '' }: EdgeProps): JSX.Element {
  const idle = rate === undefined || rate < 0.5;
  return (
    <g class={`edge ${kind} ${idle ? 'idle' : ''}`}>
      <path d={path} stroke-width={2 + (16 * (rate ?? 0)) / Math.max(total, 50)} />
      <text x={x} y={y}>
        {rate === undefined ? '?' : `${count(rate)}/s`}
      </text>
    </g>
  );
}

export function Diagram({ state, now }: { state: LabState; now: Now }): JSX.Element {
  const { rates, instances, nodes, lagSeconds } = now;
  const switches = state.switches?.switches;
  const total = rates?.total;
  const one = (up: boolean | null): Group | null => (up === null ? null : { up: Number(up), all: 1 });
  const loadOf = (share: number | null): string => (share === null ? 'up' : `${percent(share, 0)} load`);
  const behind = (seconds: number): string => (seconds < 1 ? `${count(seconds * 1000)} ms` : `${count(seconds)} s`);
  const inWords = rates
    ? `${count(rates.total)} requests a second. Memory answers ${count(rates.memory)}, Redis ${count(rates.redis)}, the primary ${count(rates.primary)} and the replica ${count(rates.replica)}.`
    : 'Who answers is unknown.';

  return (
    <section class="card diagram">
      <h2>Who answers, in requests a second</h2>
      <svg viewBox="0 0 560 340" role="img" aria-label={inWords}>
        <Edge path="M58 66 V140" label={[104, 96]} rate={total} total={total} />
        <Edge path="M108 170 H190" label={[150, 216]} rate={total} total={total} />
        <Edge path="M245 140 V66" label={[288, 96]} rate={rates?.memory} total={total} kind="cache" />
        <Edge
          path="M296 152 C365 152 355 36 430 36"
          label={[400, 120]}
          rate={rates?.redis}
          total={total}
          kind="cache"
        />
        <Edge path="M296 172 H430" label={[390, 200]} rate={rates?.primary} total={total} kind="primary" />
        <Edge
          path="M296 190 C365 190 345 304 430 304"
          label={[330, 276]}
          rate={rates?.replica}
          total={total}
          kind="replica"
        />
        <g class="edge idle">
          <path d="M440 202 V273" stroke-width="2" stroke-dasharray="4 4" />
          <text class="lag" x="447" y="243">
            lag {lagSeconds === null || now.replica?.up !== 1 ? 'unknown' : behind(lagSeconds)}
          </text>
        </g>
        <Box at={[58, 36, 112]} name="Shoppers" note={state.run ? 'the lab' : 'anyone'} group={one(true)} />
        <Box at={[58, 170, 112]} name="nginx" note="gateway" group={one(state.gatewayUp)} />
        <Box at={[245, 170, 112]} name="API" note={`${instances?.up} of ${instances?.all} up`} group={instances} />
        <Box
          at={[245, 36, 112]}
          name="Memory"
          note={switches?.memory === 'on' ? 'in process' : 'off'}
          kind="cache"
          group={one(switches ? true : null)}
          unused={switches?.memory === 'off'}
        />
        <Box
          at={[492, 36, 128]}
          name="Redis"
          note={
            !switches
              ? 'up'
              : switches.cache === 'off'
                ? 'no pages'
                : nodes?.all === 1
                  ? '1 node'
                  : `${nodes?.all} nodes`
          }
          kind="cache"
          group={nodes}
          unused={switches?.cache === 'off'}
        />
        <Box at={[492, 170, 128]} name="Primary" note={loadOf(now.load)} kind="primary" group={now.primary} />
        <Box
          at={[492, 304, 128]}
          name="Replica"
          note={loadOf(now.replicaLoad)}
          kind="replica"
          group={now.replica}
          unused={switches?.replica === 'off'}
        />
      </svg>
    </section>
  );
}
