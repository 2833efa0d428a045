import pg from 'pg';
import type { Watch } from '../types.ts';

/** One table of `watch`. */
export interface Wanted {
  given: string;
  quoted: string;
  /** Each is the column that picks rows and then, if only some columns count, those with itself first. */
  rules: [by: string, ...columns: string[]][];
}

const isName = (name: unknown): name is string => typeof name === 'string' && name !== '' && !name.includes('\0');

export function readWatch(watch: Watch): Wanted[] {
  const tables = Object.entries(Array.isArray(watch) || typeof watch !== 'object' ? {} : (watch ?? {}));
  if (tables.length === 0) throw new TypeError('watch must name tables and their columns, such as { users: ["id"] }.');

  return tables.map(([given, entries]) => {
    const wrong = new TypeError(`watch["${given}"] must be an array of column names, or of { by, columns }.`);
    if (!isName(given) || !Array.isArray(entries)) throw wrong;
    const rules = (entries as Watch[string]).map((entry): Wanted['rules'][number] => {
      if (isName(entry)) return [entry];
      if (!isName(entry?.by) || !Array.isArray(entry.columns) || !entry.columns.every(isName)) throw wrong;
      return [entry.by, ...new Set([entry.by, ...entry.columns.toSorted()])];
    });
    // The schema ends at the first dot.
    return {
      given,
      quoted: given
        .split(/\.(.*)/s, 2)
        .map(pg.escapeIdentifier)
        .join('.'),
      rules,
    };
  });
}
