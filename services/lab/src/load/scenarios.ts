/** The scripts in `loadtest/` that the lab can run by name. `rate` and `seconds` are what it uses unless told otherwise. */
export const SCENARIOS = {
  steady: { about: 'The worked example’s mix at a constant rate.', rate: 500, seconds: 120, mix: true },
  spike: { about: 'Five times the rate, suddenly, for a third of the run.', rate: 300, seconds: 60, mix: true },
  stress: { about: 'A rising rate, up to the breaking point.', rate: 500, seconds: 180, mix: false },
  stampede: { about: 'Waves of readers on a page that has just been edited.', rate: 500, seconds: 30, mix: false },
  'flash-sale': { about: '2,000 buyers for 100 units.', rate: 200, seconds: undefined, mix: false },
} as const;

export type ScenarioName = keyof typeof SCENARIOS;
export const SCENARIO_NAMES = Object.keys(SCENARIOS) as ScenarioName[];
