// The one sentence that says what is happening.
import type { Switches } from '../../api/src/switches/switches.ts';
import { count, percent } from '../src/report.ts';
import type { LabState } from '../src/server/view-routes.ts';
import { type Now, nowOf } from './now.ts';

/** The lab's auditor makes about two edits a second, which are not traffic. */
const OWN_WRITES = 4;

/** `withControls` is whether the controls that start a load are on the screen. */
export function headlineFor(state: LabState, withControls: boolean): { text: string; alarm: boolean } {
  const now = nowOf(state);
  const wrong = trouble(state, now);
  const idle = state.run
    ? `“${state.run.name}” is running.`
    : `No traffic.${withControls ? ' Replay the quick example, or start a scenario.' : ''}`;
  return { text: wrong ?? traffic(state.switches?.switches, now) ?? idle, alarm: wrong !== undefined };
}

function trouble({ switches, gatewayUp, readings }: LabState, now: Now): string | undefined {
  const { primary, replica, nodes, instances, rates, lagSeconds } = now;
  if (gatewayUp === false) return 'The gateway, nginx, does not answer, so no request reaches the API.';
  if (primary?.up === 0) return 'The primary database is down. The API cannot tell what is current, so it answers 503.';
  if (!switches) return 'The API does not answer, so the switches are unknown.';
  if (!readings) return 'Prometheus does not answer, so the figures and alerts are unknown. The controls still work.';
  if (switches.switches.guard === 'off')
    return 'The guard is off: this is textbook cache-aside, and readers can get old pages.';
  if (nodes?.up === 0) return 'Redis does not answer. The databases take the misses, and no read is stale.';
  if (nodes && nodes.up < nodes.all)
    return `Only ${nodes.up} of ${nodes.all} Redis nodes ${nodes.up === 1 ? 'answers' : 'answer'}. The databases take the other pages, and no read is stale.`;
  if (replica?.up === 0) return 'The replica is down, so the primary does its work.';
  if (instances && instances.up < instances.all)
    return 'An API instance is down. The gateway sends everything to the rest.';
  if (rates && rates.refused >= 1) return `${count(rates.refused)} requests a second are refused with a 503.`;
  if (lagSeconds !== null && lagSeconds > 1)
    return 'The replica is behind. Whatever it has too old comes from the primary instead.';
}

function traffic(switches: Switches | undefined, { rates, hits, load }: Now): string | undefined {
  if (!rates) return 'No figures yet.';
  const database = load === null ? '.' : `, and the database is at ${percent(load, 0)}.`;
  if (rates.writes > Math.max(rates.pages, OWN_WRITES))
    return `The primary takes ${count(rates.writes)} writes a second${database}`;
  if (rates.pages === 0)
    return rates.total > OWN_WRITES ? `${count(rates.total)} requests a second${database}` : undefined;

  // Only a tier that is on is named, and only its own hits are counted.
  const [memory, redis] = [switches?.memory === 'on', switches?.cache === 'on'];
  if (!memory && !redis) return `No cache: the primary answers ${count(rates.primary)} requests a second${database}`;
  const share = ((memory ? hits.memory : 0) + (redis ? hits.redis : 0)) / rates.pages;
  const tiers = memory && redis ? 'Memory and Redis answer' : `${memory ? 'Memory' : 'Redis'} answers`;
  return `${tiers} ${percent(share, 0)} of page reads${database}`;
}
