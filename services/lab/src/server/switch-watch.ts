import { setTimeout as sleep } from 'node:timers/promises';
import type { SwitchState } from '../../../api/src/http/switch-routes.ts';
import type { Stack } from '../stack.ts';
import type { LiveRun } from './live-run.ts';
import { historyOf, ownSightings, type Sighting, type SwitchHistory } from './switch-log.ts';

const LOOK_MS = 1000;
const SPOILED = 'Spoiled: someone changed the switches on the API while it ran.';

export interface SwitchWatch {
  touched(): Promise<boolean>;
  end(): Promise<SwitchHistory>;
}

/** Follows the switches through a run. If the run holds them, anyone else's change spoils it, however brief. */
export async function watchSwitches(stack: Stack, run: LiveRun): Promise<SwitchWatch> {
  const sightings: Sighting[] = [];
  const note = (state: SwitchState): number => sightings.push({ atSeconds: run.seconds, state });
  note(await stack.switches());
  const touched = await stack.watchSwitches();
  if (run.holdsSwitches) stack.onSet = note;

  async function look(): Promise<void> {
    if (!run.holdsSwitches) note(await stack.switches());
    else if (await touched()) run.spoil(SPOILED);
  }

  const ended = new AbortController();
  const looking = (async () => {
    while (await sleep(LOOK_MS, true, { signal: ended.signal }).catch(() => false)) await look().catch(() => {});
  })();

  return {
    touched,
    async end() {
      ended.abort();
      stack.onSet = undefined;
      await looking;
      if (!run.holdsSwitches) return historyOf(sightings);
      await look().catch(() =>
        run.fail('The primary does not answer, so nothing shows that the switches were left alone.'),
      );
      return historyOf(ownSightings(sightings));
    },
  };
}
