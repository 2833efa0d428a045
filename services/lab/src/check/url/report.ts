import { type Block, count, percent, type Report, table, text } from '../../report.ts';
import { timeline } from '../timeline.ts';
import type { UrlOptions } from './arguments.ts';
import type { Item } from './item.ts';
import type { Probe, UrlFigures } from './probe.ts';
import { excerpt } from './service.ts';

export interface PutBack {
  item: Item;
  /** Why the old value could not be written. */
  failure?: string;
  stillMarkedAt: string[];
  otherChanges: string[];
}

export interface Findings {
  options: UrlOptions & { allowStale: number };
  items: Item[];
  probe: Probe;
  putBack: PutBack[];
  stopped: boolean;
}

const FEWEST_READS = 10;

const ms = (value: number): string => `${value < 10 ? value.toFixed(1) : count(value)} ms`;
const idsOf = (items: Item[]): string => items.map(({ id }) => id).join(', ');

export function report(findings: Findings): Report {
  const { options, items, probe, putBack } = findings;
  const urls = [...probe.byUrl];
  const total = (name: keyof UrlFigures): number => urls.reduce((sum, [, figures]) => sum + figures[name], 0);
  const [reads, staleReads] = [total('reads'), total('staleReads')];
  const staleShare = reads && staleReads / reads;
  const longestStaleMs = Math.max(...urls.map(([, figures]) => figures.longestStaleMs));
  const stillStale = items.some((item) => !probe.isSettled(item));
  const cannotJudge = doubtsOf(findings);
  const notRestored = putBack.filter(({ failure }) => failure).map(({ item }) => item);

  const beyond = options.allowStale > 0 ? ` for over ${ms(options.allowStale)}` : '';
  const longest = `The longest was ${ms(longestStaleMs)} behind${stillStale ? ', and a copy was still stale at the end' : ''}.`;
  function verdict(): string {
    if (cannotJudge.length > 0) return `FAIL: cannot judge. ${cannotJudge.join(' ')}`;
    if (staleReads > 0)
      return `FAIL: ${count(staleReads)} of ${count(reads)} reads (${percent(staleShare)}) were stale${beyond}. ${longest}`;
    const passed = `none of ${count(reads)} reads was stale${beyond}, across ${count(probe.writes)} writes.`;
    return `${notRestored.length > 0 ? 'FAIL' : 'PASS'}: ${passed}${probe.excusedReads > 0 ? ` ${longest}` : ''}`;
  }

  return {
    ok: cannotJudge.length === 0 && staleReads === 0 && notRestored.length === 0,
    conclusion: verdict() + (notRestored.length > 0 ? ` Could not put back: ${idsOf(notRestored)}.` : ''),
    data: {
      reads,
      writes: probe.writes,
      staleReads,
      staleShare,
      longestStaleMs,
      stillStale,
      allowedStaleMs: options.allowStale,
      excusedReads: probe.excusedReads,
      failedReads: total('failedReads'),
      failedWrites: probe.failedWrites,
      urls: urls.map(([url, figures]) => ({ url, ...figures })),
      firstStale: probe.firstStale ?? null,
      restored: notRestored.length === 0,
      notRestored: notRestored.map(({ id, original }) => ({ id, original })),
      cannotJudge,
      error: cannotJudge.length > 0 ? cannotJudge.join(' ') : undefined,
    },
    blocks: [
      ...timelineOf(probe),
      table(
        ['url', 'reads', 'stale', 'longest', 'failed'],
        urls.map(([url, f]) => [url, count(f.reads), count(f.staleReads), ms(f.longestStaleMs), count(f.failedReads)]),
      ),
      text(notesOn(findings).join('\n')),
    ],
  };
}

function doubtsOf({ options, items, probe, stopped }: Findings): string[] {
  if (stopped) return ['It was stopped.'];
  if (probe.foreign)
    return [
      `${probe.foreign}, which this check did not write: something else writes ${options.field}, or the service alters it.`,
    ];
  const unwritten = items.filter((item) => !probe.wasWritten(item));
  if (unwritten.length > 0) return [`No write to ${idsOf(unwritten)} succeeded.`];
  const doubts = [...probe.byUrl].flatMap(([url, { reads, failedReads }]) => {
    if (failedReads > reads) return `Too few reads: most of those through ${url} failed.`;
    return reads < FEWEST_READS
      ? `Too few reads: ${reads} through ${url}, and ${FEWEST_READS} are needed. Raise --seconds or --rate.`
      : [];
  });
  if (probe.failedWrites > probe.writes) doubts.push('Most writes failed.');
  const unseen = items.filter((item) => !probe.hasShown(item));
  if (unseen.length === 0) return doubts;
  const causes = `Either they do not set ${options.field} (see --body), or every URL keeps its copy for longer than this check ran.`;
  return [...doubts, `Writes to ${idsOf(unseen)} were accepted and never showed. ${causes}`];
}

function notesOn({ options, probe, putBack }: Findings): string[] {
  const restored = putBack.filter(({ failure }) => !failure);
  const lagging = [...new Set(putBack.flatMap(({ stillMarkedAt }) => stillMarkedAt))];
  const changed = [...new Set(putBack.flatMap(({ otherChanges }) => otherChanges))];
  return [
    probe.firstFailure && `The first request that failed: ${probe.firstFailure}`,
    putBack.length === 0 && 'No value was changed.',
    restored.length > 0 && `Put back ${options.field} of ${idsOf(restored.map(({ item }) => item))}.`,
    lagging.length > 0 && `The old value does not show yet at ${lagging.join(', ')}. Let it show before another check.`,
    changed.length > 0 && `Other fields that changed meanwhile: ${excerpt(changed.join(', '))}.`,
    ...putBack.map(
      ({ item, failure }) =>
        failure &&
        `NOT PUT BACK: set ${options.field} of ${item.id} to ${excerpt(item.original, Infinity)}. ${failure}`,
    ),
  ].filter((note) => typeof note === 'string');
}

function timelineOf({ firstStale }: Probe): Block[] {
  if (!firstStale) return [];
  const { id, write, read, staleMs } = firstStale;
  const events = [
    { at: write.start, actor: write.url, text: `write of ${write.value} sent` },
    { at: write.end, actor: write.url, text: 'write acknowledged' },
    { at: read.start, actor: read.url, text: 'read sent' },
    { at: read.end, actor: read.url, text: `read shows ${excerpt(read.value, 60)}` },
  ];
  const why = `The read began ${ms(staleMs)} after the write was acknowledged, and shows an older value.`;
  return [timeline(`First stale read: id ${id}`, events, why)];
}
