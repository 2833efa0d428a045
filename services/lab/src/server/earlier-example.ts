import { type Report, text } from '../report.ts';
import { ending } from '../run/ending.ts';
import { newRunId } from '../run/id.ts';
import type { Stack } from '../stack.ts';
import type { RunStore } from './run-store.ts';
import { historyOf } from './switch-log.ts';

const NOTE = 'Version 0.1.0 kept this result without its time, inputs or charts. It is dated by the upgrade.';

/** Version 0.1.0 kept one result, the last example, in `lab.memory`. This makes a saved run of it, once. */
export async function adoptEarlierExample(stack: Stack, store: RunStore): Promise<void> {
  const earlier = await stack.recall<Report>('example');
  if (!earlier || (await store.list({ name: 'example', whole: true, limit: 1 })).length > 0) return;

  const id = newRunId();
  const last = earlier.blocks.at(-1);
  const conclusion = last?.kind === 'text' ? last.text : undefined;
  const blocks = [...earlier.blocks.slice(0, conclusion ? -1 : undefined), text(NOTE)];
  const { outcome, report } = ending(id, { ...earlier, conclusion, blocks }, undefined);
  await store.save({
    id,
    kind: 'example',
    name: 'example',
    startedAt: new Date().toISOString(),
    inputs: {},
    outcome,
    ok: report.ok,
    conclusion: report.conclusion,
    seconds: 0,
    replacedBy: null,
    ...historyOf([]),
    report,
    charts: [],
  });
}
