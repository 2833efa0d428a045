/** Under the lab, the summary goes to it as JSON. Otherwise k6 prints its own. Nothing is written to a file. */
export function handleSummary(summary: object): Record<string, string> | undefined {
  return __ENV.WITNESS ? { stdout: JSON.stringify(summary) } : undefined;
}
