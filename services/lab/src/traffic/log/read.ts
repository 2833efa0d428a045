import { Failure } from '../../failure.ts';
import { count } from '../../report.ts';
import { detect } from '../formats/detect.ts';
import type { Format } from '../formats/entry.ts';
import type { LogOptions } from '../options.ts';
import { quote } from '../quote.ts';
import type { Remark, Trace } from '../trace.ts';
import { linesOf, MAX_LINE, nameOf } from './lines.ts';
import { Recorder } from './recorder.ts';
import { Spool } from './spool.ts';

const HEAD_LINES = 200;

/** Reads the files, in any order, into one trace, which the caller closes. `onLines` hears how many have been read. */
export async function readLog(files: string[], options: LogOptions, onLines?: (lines: number) => void): Promise<Trace> {
  const spool = new Spool();
  try {
    const recorder = new Recorder(spool, options);
    let lines = 0;
    for (const file of files) {
      await readFile(file, recorder, options, (more) => {
        lines += more;
        onLines?.(lines);
      });
    }
    if (recorder.reads === 0) throw new Failure(whyNothing(files, recorder));
    spool.sort();
    return { ...recorder.finish(), blocks: () => spool.blocks(), close: () => spool.close() };
  } catch (error) {
    spool.close();
    throw error;
  }
}

async function readFile(
  file: string,
  recorder: Recorder,
  options: LogOptions,
  onLines: (lines: number) => void,
): Promise<void> {
  const place = recorder.beginFile(nameOf(file));
  let format: Format | undefined;
  const head: string[][] = [];
  let filled: string[] = [];

  function take(lines: string[]): void {
    try {
      format ??= detect(filled.slice(0, HEAD_LINES), options);
      for (const line of lines) {
        place.line++;
        place.text = line;
        const entry = line.length > MAX_LINE ? `is longer than ${MAX_LINE / 1024} kB` : line.trim() && format(line);
        if (typeof entry === 'object') recorder.record(entry);
        else if (entry) recorder.remark('skipped', entry);
      }
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(`Cannot use ${place.file}${place.line ? `, line ${count(place.line)}` : ''}: ${error.message}`);
    }
    onLines(lines.length);
  }

  for await (const lines of linesOf(file)) {
    if (format) take(lines);
    else {
      head.push(lines);
      filled = filled.concat(lines.filter((line) => line.trim()));
      if (filled.length >= HEAD_LINES) for (const batch of head.splice(0)) take(batch);
    }
  }
  for (const batch of head) take(batch);
  recorder.endFile();
}

function whyNothing(files: string[], { writes, remarks }: Recorder): string {
  const what = files.length === 1 ? nameOf(files[0] as string) : 'these files';
  const commonest = (kind: Remark['kind']): Remark | undefined =>
    remarks.filter((remark) => remark.kind === kind).sort((a, b) => b.count - a.count)[0];
  const [ignored, skipped] = [commonest('ignored'), commonest('skipped')];
  const such = ({ reason, example }: Remark): string => `line ${count(example.line)} ${reason}: ${quote(example.text)}`;

  if (ignored) return `Found no reads in ${what}, only other requests. For example, ${such(ignored)}.`;
  if (writes > 0) return `Found only writes in ${what}, and no read for a cache to answer.`;
  if (!skipped) return `Found no requests in ${what}: it is empty, or has only a header or requests with no answer.`;
  if (/\\u\{[0-8]\}|\ufffd/.test(skipped.example.text))
    return `Found no requests in ${what}: it is not text. Only gzip is unpacked; pipe anything else into --log -.`;
  return (
    `Found no requests in ${what}. For example, ${such(skipped)}. Shelflife reads common and combined format, one JSON ` +
    'object a line, CSV or TSV with a header, and one key a line. --url-field and --time-field name unusual fields.'
  );
}
