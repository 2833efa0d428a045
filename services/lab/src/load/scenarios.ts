export interface Scenario {
  about: string;
  /** `rate` and `seconds` are what the lab uses unless told otherwise. With no `seconds`, it ends when its work does. */
  rate: number;
  seconds?: number;
  /** What the rate counts. */
  rateIs: string;
  mostRate?: number;
  /** Whether the model predicts its hit rate. */
  mix?: boolean;
}

export const SCENARIO_NAMES = ['steady', 'spike', 'stress', 'stampede', 'flash-sale'] as const;
export type ScenarioName = (typeof SCENARIO_NAMES)[number];

/** The scripts in `loadtest/` that the lab can run by name. */
export const SCENARIOS: Record<ScenarioName, Scenario> = {
  steady: {
    about: 'The worked example’s mix at a constant rate.',
    rate: 500,
    rateIs: 'requests a second',
    seconds: 120,
    mix: true,
  },
  spike: {
    about: 'Five times the rate, suddenly, for a third of the run.',
    rate: 300,
    rateIs: 'requests a second before the spike',
    seconds: 60,
    mix: true,
  },
  stress: {
    about: 'A rising rate, up to the breaking point or 20 times the rate to beat.',
    rate: 500,
    rateIs: 'requests a second to beat',
    seconds: 180,
  },
  stampede: {
    about: 'Waves of readers on a page that has just been edited.',
    rate: 500,
    rateIs: 'readers in a wave',
    mostRate: 2000,
    seconds: 30,
  },
  'flash-sale': {
    about: '2,000 buyers for 100 units. It ends when all have an answer.',
    rate: 200,
    rateIs: 'buyers at once',
    mostRate: 2000,
  },
};
