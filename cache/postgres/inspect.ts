// Holds `watch` against the catalogue, and changes nothing.
import { hash } from 'node:crypto';
import type { Watch } from '../types.ts';
import { hashtext } from './hashtext.ts';
import { type Names, TABLES } from './names.ts';
import { literal, type Session } from './session.ts';
import { readWatch, type Wanted } from './watch.ts';
import { typesOf } from './watching.ts';

/** The types whose equal values can be given one spelling. */
export type ColumnType = 'integer' | 'uuid' | 'boolean' | 'text';

export interface Rule {
  by: string;
  type: ColumnType;
  /** Undefined if every column counts. */
  columns: string[] | undefined;
  /** As the database keeps it, and as it goes into tags. */
  text: string;
}

export interface Table {
  given: string;
  /** Qualified, and quoted where Postgres would. */
  name: string;
  /** Narrowest first. */
  rules: Rule[];
}

export interface Inspection {
  tables: Table[];
  /** Tells this database and service from any other that shares the Redis. */
  identity: string;
  /** The mark of what is installed, unless a part is missing. */
  installed: string | null;
  /** Whether the server gives a text the hash that `hashtext` does. Its encoding and byte order decide. */
  hashesAlike(text: string): boolean;
}

interface Found {
  name: string;
  relkind: string;
  types: Record<string, ColumnType | null> | null;
}

const PROBE = 'longer than one block of the hash';

export async function inspect(session: Session, names: Names, watch: Watch): Promise<Inspection> {
  const wanted = readWatch(watch);
  const { found, standby, utf8, probe, database, server, installed } = await session.json<{
    found: (Found | null)[];
    standby: boolean;
    utf8: boolean;
    probe: number;
    database: number;
    server: boolean;
    installed: string | null;
  }>(`SELECT json_build_object(
    'found', ARRAY(
      SELECT (SELECT json_build_object('name', format('%I.%I', nspname, relname), 'relkind', relkind, 'types', ${typesOf('c.oid')})
              FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass(quoted))
      FROM json_array_elements_text(${literal(wanted.map(({ quoted }) => quoted))}) WITH ORDINALITY AS given (quoted, place)
      ORDER BY place),
    'standby', pg_is_in_recovery(),
    'utf8', getdatabaseencoding() = 'UTF8',
    'probe', hashtext(${literal(PROBE)}),
    'database', (SELECT oid FROM pg_database WHERE datname = current_database()),
    'server', has_function_privilege('pg_control_system()', 'execute'),
    'installed', (SELECT obj_description(to_regproc(${literal(names.of('poll'))}), 'pg_proc')
                  FROM json_array_elements_text(${literal(TABLES.map(names.of))}) own HAVING every(to_regclass(own) IS NOT NULL)))::text`);

  if (standby) throw new Error('postgres must be the primary, and this server is a standby.');
  const tables = wanted.map((table, n) => checked(table, found[n]));
  const system =
    server && (await session.json('SELECT to_json(system_identifier::text)::text FROM pg_control_system()'));
  const identity = hash('sha256', `${system} ${database} ${names.of('')}`).slice(0, 12);
  const sameHash = probe === hashtext(PROBE);
  return { tables, installed, identity, hashesAlike: (text) => sameHash && (utf8 || /^\p{ASCII}*$/u.test(text)) };
}

function checked({ given, rules }: Wanted, found: Found | null | undefined): Table {
  if (!found)
    throw new Error(`watch: there is no table "${given}". Write its name as Postgres stores it, with no quotes.`);
  if (found.relkind !== 'r' && found.relkind !== 'p')
    throw new Error(`watch: "${given}" is not a table. For a view, watch the tables that it reads.`);
  const types = found.types ?? {};

  const checkedRules = rules.map(([by, ...columns]): Rule => {
    const unknown = [by, ...columns].find((column) => !Object.hasOwn(types, column));
    if (unknown)
      throw new Error(`watch: "${given}" stores no column "${unknown}". It has ${Object.keys(types).join(', ')}.`);
    const type = types[by];
    if (!type) {
      throw new Error(
        `watch: rows cannot be picked by ${given}.${by}, since equal values of its type can be written in different ways. ` +
          'Pick them by an integer, uuid, text, enum or boolean column, or use the whole table.',
      );
    }
    return {
      by,
      type,
      columns: columns.length > 0 ? columns : undefined,
      text: JSON.stringify([type, by, ...columns]),
    };
  });
  const width = ({ columns }: Rule): number => columns?.length ?? Number.MAX_SAFE_INTEGER;
  return { given, name: found.name, rules: checkedRules.sort((a, b) => width(a) - width(b)) };
}
