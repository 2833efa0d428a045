import Papa from 'papaparse';
import type { Format } from './entry.ts';
import type { Field, Fields, Values } from './fields.ts';

export const DELIMITERS = ['\t', ',', ';', '|'];

/** A quoted cell may run over this many lines. Past that, its quote is taken to be a stray one. */
const MAX_LINES_IN_ROW = 20;

/** CSV or TSV under this header, or undefined if the line is not a header with a column for the URL. */
export function tableUnder(header: string, fields: Fields): Format | undefined {
  for (const delimiter of [...DELIMITERS.filter((each) => header.includes(each)), ',']) {
    const parser = new Papa.Parser({ delimiter, newline: '\n' });
    const cellsOf = (row: string): Papa.ParseResult<string[]> => parser.parse(row, 0, false);
    const roles = (cellsOf(header).data[0] ?? []).flatMap((name, column) => {
      const role = /^\s*\//.test(name) ? undefined : fields.root.child(name)?.role;
      return role ? [{ ...role, column }] : [];
    });
    const columns = new Map(roles.sort((a, b) => b.rank - a.rank).map((role) => [role.field, role]));
    if (columns.has('url') || columns.has('request'))
      return rows(header, delimiter, cellsOf, [...columns.values()], fields);
  }
  return undefined;
}

function rows(
  header: string,
  delimiter: string,
  cellsOf: (row: string) => Papa.ParseResult<string[]>,
  columns: { field: Field; column: number }[],
  fields: Fields,
): Format {
  let begun = false;
  let unfinished: string[] = [];

  return (line) => {
    if (line === header) {
      begun = true;
      return undefined;
    }
    if (!begun) return 'stands above the header';
    const { data, errors } = cellsOf(unfinished.length > 0 ? [...unfinished, line].join('\n') : line);
    const inQuotes = errors.some(({ code }) => code === 'MissingQuotes');
    // Servers that write tabs quote nothing, and a visitor may send a quote.
    if (inQuotes && delimiter !== '\t' && unfinished.push(line) < MAX_LINES_IN_ROW) return undefined;
    if (unfinished.length > 0) unfinished = [];
    const cells = errors.length > 0 && delimiter === '\t' ? line.split('\t') : (data[0] ?? []);
    if (errors.length > 0 && delimiter !== '\t') return 'ends a row whose quotes do not match';
    if (cells.every((cell) => cell.trim() === '')) return undefined;

    const values: Values = {};
    for (const { field, column } of columns) {
      const cell = cells[column]?.trim() ?? '';
      values[field] = cell[0] === '"' ? cell.replace(/^"(.*)"$/, '$1') : cell; // Quotes that came after a space.
    }
    return fields.entryOf(values);
  };
}
