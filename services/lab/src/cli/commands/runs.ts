import { type Command, InvalidArgumentError } from 'commander';
import * as parse from '../../arguments.ts';
import { Failure } from '../../failure.ts';
import { clock, type Report, table, text } from '../../report.ts';
import { describe, timeOf } from '../../run/describe.ts';
import { type Comparison, type CurrentRun, OUTCOME_LABELS, type RunSummary, type SavedRun } from '../../run/saved.ts';
import { callLab } from '../lab-client.ts';
import { done, show, wantsJson } from '../program.ts';
import { savePage } from '../save-page.ts';

const LISTED = 20;
const KINDS = ['example', 'load', 'lesson', 'check', 'bench'];
const NO_RUNS = 'No run has been saved yet. Try "shelflife lesson stampede" or "shelflife example --quick".';
const HTML_HELP = 'write one file that opens offline; - is stdout';

function kindIn(typed: string): string {
  if (!KINDS.includes(parse.word(typed))) throw new InvalidArgumentError(`Choose from ${KINDS.join(', ')}.`);
  return parse.word(typed);
}

async function listRuns(filter: Record<string, string> = {}): Promise<RunSummary[]> {
  return (await callLab<{ runs: RunSummary[] }>('GET', `/api/runs?${new URLSearchParams(filter)}`)).runs;
}

/** A run goes by its id, or by any start or end of it that no other run has. With nothing, it is the latest. */
function idOf(runs: RunSummary[], typed: string | undefined): string {
  if (typed === undefined) {
    if (!runs[0]) throw new Failure(NO_RUNS);
    return runs[0].id;
  }
  const matches = typed.length < 3 ? [] : runs.filter(({ id }) => id.startsWith(typed) || id.endsWith(typed));
  if (matches.length > 1) throw new Failure(`"${typed}" fits ${matches.length} runs. Give more of the id.`);
  if (!matches[0] && !/^[\w-]{1,40}$/.test(typed))
    throw new Failure(`"${typed}" is not a run's id. "shelflife runs" lists them.`);
  return matches[0]?.id ?? typed;
}

function listReport(runs: RunSummary[], limit: number | undefined): Report {
  const rows = runs
    .slice(0, limit ?? LISTED)
    .map((run) => [
      run.id,
      timeOf(run),
      run.name,
      run.stage ?? '-',
      clock(Math.round(run.seconds)),
      OUTCOME_LABELS[run.outcome],
    ]);
  const more =
    runs.length > rows.length ? [text(`${runs.length - rows.length} more are saved: --limit shows them.`)] : [];
  return {
    ok: true,
    data: { runs: runs.slice(0, limit) },
    blocks:
      rows.length > 0
        ? [table(['id', 'started', 'run', 'stage', 'lasted', 'verdict'], rows), ...more]
        : [text(NO_RUNS)],
  };
}

/** These commands succeed if they could show the run, whatever its own verdict was. */
async function showOrSave(
  report: Report,
  file: string | undefined,
  page: (html: typeof import('../../html/page.ts')) => string,
): Promise<void> {
  if (file === undefined) await show(report);
  else {
    if (file === '-' && wantsJson())
      throw new Failure('--html - and --json both need stdout. Give one, or name a file.');
    const saved = await savePage(file, page(await import('../../html/page.ts')));
    if (saved) await show({ ok: report.ok, data: { ...report.data, html: saved.path }, blocks: [text(saved.words)] });
  }
  process.exitCode = 0;
}

export function runsCommands(program: Command): void {
  program
    .command('stop')
    .description('stop whatever the lab is running')
    .action(async () => {
      const { stopped } = await callLab<{ stopped: string | null }>('POST', '/api/stop');
      await done({ stopped }, stopped ? `Stopped ${stopped}.` : 'Nothing was running.');
    });

  program
    .command('runs')
    .description('list the saved runs, newest first')
    .option('--kind <kind>', `one of ${KINDS.join(', ')}`, kindIn)
    .option('--limit <n>', `how many (default: ${LISTED}, or all with --json)`, parse.positive)
    .action(async ({ kind, limit }) => show(listReport(await listRuns(kind && { kind }), limit)));

  program
    .command('report')
    .description('show a saved run')
    .argument('[id]', 'from "shelflife runs"; leave out for the latest', parse.word)
    .option('--html <file>', HTML_HELP)
    .action(async (typed, { html }) => {
      const run = await callLab<SavedRun | CurrentRun>('GET', `/api/runs/${idOf(await listRuns(), typed)}`);
      if (run.outcome === 'running') throw new Failure(`"${run.name}" is still running. Wait for it, or stop it.`);
      await showOrSave(describe(run), html, ({ runPage }) => runPage(run));
    });

  program
    .command('compare')
    .description('set two saved runs side by side')
    .argument('<a>', 'the id of the run to compare with', parse.word)
    .argument('<b>', 'the id of the other', parse.word)
    .option('--html <file>', HTML_HELP)
    .action(async (a, b, { html }) => {
      const runs = await listRuns();
      const comparison = await callLab<Comparison>('GET', `/api/compare?a=${idOf(runs, a)}&b=${idOf(runs, b)}`);
      await showOrSave(comparison.report, html, ({ comparisonPage }) => comparisonPage(comparison));
    });
}
