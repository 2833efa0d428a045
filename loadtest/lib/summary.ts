import { UNDER_LAB } from './lab.ts';

/** Under the lab, the summary goes to it as JSON. Otherwise k6 prints its own. Nothing is written to a file. */
export function handleSummary(summary: object): Record<string, string> | undefined {
  return UNDER_LAB ? { stdout: JSON.stringify(summary) } : undefined;
}
