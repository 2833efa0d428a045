// The loader's side of a tag. The trigger's side is in postgres/watching.ts, and the two must spell a value alike.
import { hash } from 'node:crypto';
import { hashtext } from '../postgres/hashtext.ts';
import type { ColumnType, Inspection, Rule, Table } from '../postgres/inspect.ts';
import type { ColumnValue, Uses } from '../types.ts';

/** Adds to `tags` the tags of one call of `uses`. */
export type Tagger = (tags: Set<number>, ...use: Parameters<Uses>) => void;

interface TaggedTable {
  given: string;
  /** Every change logs this tag. */
  any: number;
  /** A change whose rows are not known logs this one as well. */
  all: number;
  rules: TaggedRule[];
}

type TaggedRule = Rule & { prefix: number };

/** A longer list of values counts as the whole table. */
const MAX_VALUES = 10_000;

/** 32 bits of a hash. Two tags that collide cost a miss. */
const tagOf = (text: string): number => Number.parseInt(hash('sha256', text).slice(0, 8), 16) | 0;

/** Each gives the text that Postgres prints for the value, or undefined if it is not sure of it. */
const SPELLINGS: Record<ColumnType, (given: string) => string | undefined> = {
  integer: (given) => (/^\s*[+-]?\d{1,40}\s*$/.test(given) ? String(BigInt(given)) : undefined),
  uuid: (given) =>
    /^([0-9a-f]{8})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{4})([0-9a-f]{12})$/
      .exec(given.toLowerCase().replace(/[{}-]/g, ''))
      ?.slice(1)
      .join('-'),
  boolean: (given) => (/^(t|true|1)$/i.test(given) ? 't' : /^(f|false|0)$/i.test(given) ? 'f' : undefined),
  text: (given) => given.replace(/(?<! ) +$/, ''),
};

export function tagger({ tables, hashesAlike }: Inspection): Tagger {
  const known = new Map(tables.map((table) => [table.given, tagged(table)]));

  return (tags, name, where = {}, columns) => {
    const table = known.get(name);
    if (!table) throw new Error(`uses: "${name}" is not in watch, which has ${[...known.keys()].join(', ')}.`);
    if (Object.getPrototypeOf(where ?? 0) !== null && String(where) !== '[object Object]')
      throw new TypeError(`uses: name the rows of "${name}" as { column: value }.`);
    const picks = Object.entries(where);
    tags.add(picks.length === 0 ? table.any : table.all);

    for (const [by, given] of picks) {
      const rule = ruleFor(table, by, columns);
      const values: readonly ColumnValue[] = Array.isArray(given) ? given : [given];
      if (values.length > MAX_VALUES) tags.add(table.any);
      for (const value of values.length > MAX_VALUES ? [] : values) {
        if (value === null || value === undefined) continue;
        if (typeof value === 'object' || typeof value === 'function')
          throw new TypeError(
            `uses: ${name}.${by} takes a string, a number, a BigInt, a boolean or an array of those.`,
          );
        // A number this large may have been rounded on its way out of the database.
        const exact = typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER;
        const text = exact ? SPELLINGS[rule.type](String(value)) : undefined;
        tags.add(text !== undefined && hashesAlike(text) ? hashtext(`${rule.prefix}:${text}`) : table.any);
      }
    }
  };
}

function tagged({ given, name, rules }: Table): TaggedTable {
  return {
    given,
    any: tagOf(`${name} any`),
    all: tagOf(`${name} all`),
    rules: rules.map((rule) => ({ ...rule, prefix: tagOf(`${name}${rule.text}`) })),
  };
}

/** The narrowest rule that covers the columns. */
function ruleFor({ given, rules }: TaggedTable, by: string, shown: readonly string[] | undefined): TaggedRule {
  const covers = ({ columns }: Rule): boolean => !columns || (shown?.every((name) => columns.includes(name)) ?? false);
  const rule = rules.find((each) => each.by === by && covers(each));
  if (rule) return rule;
  const missing = JSON.stringify(shown ? { by, columns: shown } : by);
  throw new Error(`uses: ${given}.${by} is not watched in this way. Add ${missing} to watch["${given}"].`);
}
