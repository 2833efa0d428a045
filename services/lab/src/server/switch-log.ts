import { isDeepStrictEqual } from 'node:util';
import type { SwitchState } from '../../../api/src/http/switch-routes.ts';
import { STAGES } from '../../../api/src/switches/switches.ts';
import { pairsText } from '../run/describe.ts';
import type { SavedRun } from '../run/saved.ts';

export type SwitchHistory = Pick<SavedRun, 'stage' | 'switches' | 'changes'>;

export interface Sighting {
  atSeconds: number;
  state: SwitchState;
}

const MOST_CHANGES = 100;

export function historyOf(sightings: Sighting[]): SwitchHistory {
  const changes = sightings.flatMap(({ atSeconds, state }, n) => {
    const before = sightings[n - 1]?.state ?? state;
    if (isDeepStrictEqual(before.switches, state.switches)) return [];
    const newStage = state.stage !== before.stage && state.stage !== 'custom' ? state.stage : undefined;
    const implied: Record<string, unknown> = { ...before.switches, ...(newStage && STAGES[newStage]) };
    const rest = Object.entries(state.switches).filter(([name, value]) => implied[name] !== value);
    return [{ atSeconds, text: pairsText({ ...(newStage && { stage: newStage }), ...Object.fromEntries(rest) }) }];
  });
  return {
    stage: [...new Set(sightings.map(({ state }) => state.stage))].join(', ') || null,
    switches: sightings[0]?.state.switches ?? null,
    changes: changes.slice(0, MOST_CHANGES),
  };
}

/** What a run that sets its own switches ran with: not those that it found, and put back at the end. */
export function ownSightings([found, ...set]: Sighting[]): Sighting[] {
  if (!found) return [];
  const restored = set.length > 1 && isDeepStrictEqual(set.at(-1)?.state.switches, found.state.switches);
  return set.length === 0 ? [found] : set.slice(0, restored ? -1 : undefined);
}
