// The library's own tables. All are unlogged: they cost no WAL, stay out of publications, and a crash empties them.
import { hash } from 'node:crypto';
import pg from 'pg';
import { followingSql } from './following.ts';
import type { Names } from './names.ts';
import { literal } from './session.ts';
import type { Wanted } from './watch.ts';
import { takeTurn, watchingSql } from './watching.ts';

/** How `uninstall` finds an installation. */
export const SIGNATURE = 'Shelflife: the changes to watched tables.';

const tablesSql = ({ schema, of }: Names): string => `
DO $tables$ BEGIN
  IF to_regnamespace(${literal(pg.escapeIdentifier(schema))}) IS NULL THEN
    CREATE SCHEMA ${pg.escapeIdentifier(schema)};
    COMMENT ON SCHEMA ${pg.escapeIdentifier(schema)} IS ${literal(SIGNATURE)};
  END IF;

  -- One row for each changed row. Truncating it would take a lock that writers wait for.
  IF to_regclass(${literal(of('log'))}) IS NULL THEN
    CREATE UNLOGGED TABLE ${of('log')} (xid xid8 NOT NULL, tags integer[] NOT NULL) WITH (vacuum_truncate = off);
    CREATE INDEX ON ${of('log')} (xid);
    COMMENT ON TABLE ${of('log')} IS ${literal(SIGNATURE)};
  END IF;

  -- What the log held, with the tick of each tag, for instances that start or wake later.
  CREATE UNLOGGED TABLE IF NOT EXISTS ${of('history')} (
    total bigint PRIMARY KEY,  -- tags so far
    tick  bigint NOT NULL,
    tags  integer[] NOT NULL,
    ticks bigint[] NOT NULL);

  CREATE UNLOGGED TABLE IF NOT EXISTS ${of('state')} (
    epoch         text NOT NULL,
    started       timestamptz NOT NULL,       -- the server and the log's file that the epoch belongs to
    path          text NOT NULL,
    dated         pg_snapshot NOT NULL,       -- what this saw is in the history
    dated_tick    bigint NOT NULL DEFAULT 0,
    horizon       bigint NOT NULL DEFAULT 0,  -- and what this saw has left it
    total         bigint NOT NULL DEFAULT 0,
    pruned        pg_snapshot NOT NULL,       -- what this saw may have left the log
    pruned_tick   bigint NOT NULL DEFAULT 0,
    swept         pg_snapshot NOT NULL DEFAULT '1:1:',  -- and what this saw has
    prunable      pg_snapshot NOT NULL,       -- the next to be pruned
    prunable_tick bigint NOT NULL DEFAULT 0,
    prunable_at   timestamptz NOT NULL DEFAULT now());

  CREATE UNLOGGED TABLE IF NOT EXISTS ${of('register')} (name text PRIMARY KEY, beat bigint NOT NULL DEFAULT 0, rules jsonb NOT NULL);

  -- Each watched table as the catalogue last showed it. A blind one has no working trigger.
  CREATE UNLOGGED TABLE IF NOT EXISTS ${of('tables')} (name text PRIMARY KEY, trigger name NOT NULL, seen bigint, blind boolean NOT NULL DEFAULT false);
END $tables$;`;

const objectsSql = (names: Names): string => [tablesSql, watchingSql, followingSql].map((sql) => sql(names)).join('\n');

/** Changes whenever the SQL does. */
export const markOf = (names: Names): string => hash('sha256', objectsSql(names)).slice(0, 16);

export function baseSql(names: Names): string {
  return `SELECT ${takeTurn(names)};${objectsSql(names)}
COMMENT ON FUNCTION ${names.of('poll')} IS ${literal(markOf(names))};`;
}

export function watchSql({ of }: Names, quoted: string, rules: Wanted['rules']): string {
  return `CALL ${of('watch')}(${literal(quoted)}, ${literal(rules)});`;
}
