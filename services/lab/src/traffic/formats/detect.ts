import type { LogOptions } from '../options.ts';
import { quote } from '../quote.ts';
import { common } from './common.ts';
import { type Format, NOT_A_REQUEST, requestLine } from './entry.ts';
import { Fields } from './fields.ts';
import { json } from './json.ts';
import { DELIMITERS, tableUnder } from './table.ts';

const HEADER_WITHIN_LINES = 30;
/** A delimiter within a few words of the start, in what is not a URL, JSON or a line from compose. */
const IN_COLUMNS = /^(?!https?:|\S+ +\| )[^{/\s][^{\s]{0,200}( [^{\s]{1,200}){0,3}[\t,;]\s*\S/;
const KEY = /^[^\s\p{C}\ufffd{}[\]<#][^\s\p{C}\ufffd]*$/u;

/** The format of a file, from its first lines that are not blank. */
export function detect(head: string[], options: LogOptions): Format {
  const fields = new Fields(options);
  const { format } = options;
  if (format === 'common') return common;
  if (format === 'json') return json(fields);
  if (format === 'keys') return keys(/\S/);

  const probe = serverLog(fields);
  const firstRequest = format ? -1 : head.findIndex((line) => typeof probe(line) === 'object');
  const top = head.slice(0, HEADER_WITHIN_LINES).slice(0, firstRequest < 0 ? undefined : firstRequest);
  for (const [n, line] of top.entries()) {
    // A lone word such as "page" is a header only on the first line. Further down it is a key.
    const mayBeHeader = !line.includes('{') && (n === 0 || DELIMITERS.some((each) => line.includes(each)));
    const table = mayBeHeader && tableUnder(line, fields);
    if (table) return table;
  }
  if (firstRequest >= 0) return serverLog(fields);

  const mostly = (holds: (line: string) => boolean): boolean => head.filter(holds).length > 0.8 * head.length;
  if (format === 'csv' || mostly((line) => IN_COLUMNS.test(line))) {
    const column = options.urlField ? quote(options.urlField) : 'for the URL';
    return () => `looks like a table, but no header names a column ${column} (try --url-field or --format keys)`;
  }
  // Otherwise requests may come later, as they do after the start-up messages in `docker compose logs`.
  return mostly((line) => typeof keys(KEY)(line) === 'object') ? keys(KEY) : serverLog(fields);
}

/** Whichever of the two gives the first request. A proxy and the service behind it would otherwise count each twice. */
function serverLog(fields: Fields): Format {
  const formats = [common, json(fields)];
  let chosen: Format | undefined;
  return (line) => {
    const entry = chosen?.(line);
    if (chosen && entry !== NOT_A_REQUEST) return entry;
    for (const format of formats) {
      const other = format === chosen ? NOT_A_REQUEST : format(line);
      if (other === NOT_A_REQUEST) continue;
      if (chosen) return 'is in a second format, and may repeat a request (--format chooses)';
      if (typeof other === 'object') chosen = format;
      return other;
    }
    return NOT_A_REQUEST;
  };
}

/** One key a line, perhaps after a method. */
function keys(shape: RegExp): Format {
  return (line) => {
    const [method, target] = requestLine(line.trim()) ?? [undefined, line.trim()];
    return shape.test(target) ? { method, target, status: undefined, time: undefined, bytes: 0 } : 'is not a key';
  };
}
