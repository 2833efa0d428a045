// The SQL that turns a change into tags: by a row trigger, or by the catalogue for what fires none.
// A rule is the JSON text [type, by, ...columns]. A table's rules are the comment of its trigger's function.
import type { Names } from './names.ts';
import { literal } from './session.ts';

/** Past this many rows of a table, a transaction logs one change for all of it. */
const MAX_ROWS = 2000;

/** Part of each trigger's name. Change it with the way that tags are made, and `connect` installs triggers that agree. */
const TAG_FORMAT = 'hashtext';

export const PINNED = 'SET search_path = pg_catalog, pg_temp';

/** Installing and joining take turns. */
export const takeTurn = (names: Names): string => `pg_advisory_xact_lock(${turnOf(names)})`;
const turnOf = ({ of }: Names): string => `hashtextextended(${literal(of(''))}, 0)`;

/** As `tagOf` in freshness/tags.ts. */
const tag = (text: string): string => `('x' || encode(sha256(convert_to(${text}, 'UTF8')), 'hex'))::bit(32)::integer`;

/** A table's stored columns, each with the `ColumnType` that it has or null. */
export const typesOf = (table: string): string => `(
  SELECT jsonb_object_agg(attname, (
    WITH RECURSIVE chain AS (
      SELECT oid, typtype, typbasetype FROM pg_type WHERE oid = atttypid
      UNION ALL SELECT t.oid, t.typtype, t.typbasetype FROM chain JOIN pg_type t ON t.oid = chain.typbasetype)
    SELECT CASE
      WHEN NOT (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation) THEN NULL
      WHEN oid::regtype IN ('smallint', 'integer', 'bigint') THEN 'integer'
      WHEN oid::regtype IN ('uuid', 'boolean') THEN oid::regtype::text
      WHEN oid::regtype IN ('text', 'varchar', 'character') OR typtype = 'e' THEN 'text' END
    FROM chain WHERE typtype <> 'd'))
  FROM pg_attribute WHERE attrelid = ${table} AND attnum > 0 AND NOT attisdropped AND attgenerated <> 'v')`;

/**
 * The trigger's function. It reads no table and updates nothing, so it cannot wait, deadlock or fail to serialise.
 * The insert is outside the block that catches errors, where it would take a subtransaction id for each row.
 * Each transaction pays to set up every expression that it reaches, so its first row reaches few.
 */
const triggerBody = ({ of }: Names): string => `
DECLARE
  logged text := current_setting(%1$L, true);
  tags   integer[];
BEGIN
  IF logged <> '' THEN
    IF logged::integer > %4$s THEN RETURN NULL; END IF;
    IF set_config(%1$L, (logged::integer + 1)::text, true)::integer > %4$s THEN tags := %3$L; END IF;
  ELSE
    logged := set_config(%1$L, '1', true);
  END IF;
  BEGIN
    tags := coalesce(tags, %2$L);%5$s
  EXCEPTION WHEN OTHERS THEN
    tags := %3$L;  -- A migration has renamed, dropped or retyped a column.
  END;
  IF to_regclass(${literal(of('log'))}) IS NOT NULL THEN INSERT INTO ${of('log')} VALUES (pg_current_xact_id(), tags); END IF;
  RETURN NULL;
END`;

/** A cast to text could run a type's owner's code as the installer, and `concat` cannot. `%4$s` undoes char(n)'s padding. */
const addTag = (row: string): string => `tags := tags || hashtext(%4$s(concat(%2$L, ${row}.%1$I)));`;

const RULE_BODY = `
    IF NEW.%1$I IS NOT NULL AND %3$s THEN ${addTag('NEW')} END IF;
    IF OLD.%1$I IS NOT NULL AND record_image_ne(ROW(OLD.%1$I), ROW(NEW.%1$I)) THEN ${addTag('OLD')} END IF;`;

export const watchingSql = (names: Names, { of, schema, prefix } = names): string => `
CREATE OR REPLACE FUNCTION ${of('trigger_of')}(watched text) RETURNS name LANGUAGE sql STABLE ${PINNED} AS $$
  SELECT ${literal(`${prefix}_`)} || left(encode(sha256(convert_to(${literal(of(TAG_FORMAT))} || watched, 'UTF8')), 'hex'), 12)
$$;

CREATE OR REPLACE FUNCTION ${of('function_of')}(watched text) RETURNS text LANGUAGE sql STABLE ${PINNED} AS $$
  SELECT format('%I.%I', ${literal(schema)}, ${of('trigger_of')}(watched))
$$;

CREATE OR REPLACE FUNCTION ${of('rules_of')}(watched text) RETURNS text[] LANGUAGE sql STABLE ${PINNED} AS $$
  SELECT obj_description(to_regproc(${of('function_of')}(watched)), 'pg_proc')::text[]
$$;

CREATE OR REPLACE FUNCTION ${of('all_of')}(watched text) RETURNS integer[] LANGUAGE sql STABLE ${PINNED} AS $$
  SELECT ARRAY[${tag("watched || ' any'")}, ${tag("watched || ' all'")}]
$$;

-- The rule for [by, ...columns] as the table is now, or null if it cannot have one.
CREATE OR REPLACE FUNCTION ${of('rule')}(target regclass, wanted jsonb) RETURNS text LANGUAGE sql STABLE ${PINNED} AS $$
  SELECT array_to_json((types ->> names[1]) || names)::text
  FROM (SELECT ${typesOf('target')} AS types, ARRAY(SELECT jsonb_array_elements_text(wanted)) AS names) given
  WHERE types ->> names[1] IS NOT NULL AND jsonb_exists_all(types, names)
$$;

-- The table with its partitions and children, and the state of each one's trigger.
CREATE OR REPLACE FUNCTION ${of('family')}(target regclass, trigger name)
RETURNS TABLE (member regclass, kind "char", is_partition boolean, enabled "char", shape bigint) LANGUAGE sql STABLE AS $$
  WITH RECURSIVE family (oid, joined) AS (
    SELECT target::oid, '0'::xid
    UNION ALL
    SELECT child.* FROM family, LATERAL (SELECT inhrelid, xmin FROM pg_catalog.pg_inherits WHERE inhparent = family.oid OFFSET 0) child)
  SELECT c.oid::regclass, relkind, relispartition, tgenabled, hashtext(concat_ws(' ', c.oid, c.xmin, joined, t.xmin))::bigint
  FROM family, LATERAL (SELECT oid, xmin, relkind, relispartition FROM pg_catalog.pg_class WHERE oid = family.oid OFFSET 0) c
  LEFT JOIN LATERAL (SELECT xmin, tgenabled FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND tgname = trigger OFFSET 0) t ON true
$$;

-- The tables that may have changed with no trigger to say so. Every rewrite, truncation, swap, attachment, change of
-- a column and disabled trigger writes a new row in the catalogue, and reading that takes no lock on the table.
CREATE OR REPLACE FUNCTION ${of('reshaped')}() RETURNS TABLE (name text, shape bigint) LANGUAGE sql STABLE AS $$
  SELECT name, shape FROM (
    SELECT name, seen, blind, coalesce(
      (SELECT sum(shape) FROM ${of('family')}(target, trigger))::bigint +
      (SELECT sum(hashtext(xmin::text)::bigint + CASE WHEN atttypid < 16384 THEN 0 ELSE
         (SELECT coalesce(sum(hashtext(e.xmin::text)), 0) FROM pg_catalog.pg_enum e
          WHERE enumtypid = ANY ((SELECT ARRAY[oid, typbasetype, typelem] FROM pg_catalog.pg_type WHERE oid = atttypid)::oid[])) END)
       FROM pg_catalog.pg_attribute WHERE attrelid = target AND attnum > 0)::bigint, 0) AS shape
    FROM (SELECT *, to_regclass(name) AS target FROM ${of('tables')} OFFSET 0) watched OFFSET 0) shapes
  WHERE blind OR shape IS DISTINCT FROM seen
$$;

-- Logs a change to all of each such table, and gives the names of the blind ones. A missing table is blind, since
-- loaders may find another by its name.
CREATE OR REPLACE FUNCTION ${of('notice')}() RETURNS json LANGUAGE plpgsql SECURITY DEFINER ${PINNED} SET jit = off AS $$
DECLARE
  changed  record;
  is_blind boolean;
BEGIN
  FOR changed IN SELECT *, to_regclass(name) AS target FROM ${of('reshaped')}() ORDER BY name LOOP
    INSERT INTO ${of('log')} VALUES (pg_current_xact_id(), ${of('all_of')}(changed.name));
    UPDATE ${of('tables')} SET seen = changed.shape, blind = changed.target IS NULL OR
      EXISTS (SELECT FROM ${of('family')}(changed.target, trigger) WHERE kind NOT IN ('r', 'p') OR enabled IS DISTINCT FROM 'A') OR
      EXISTS (SELECT FROM unnest(${of('rules_of')}(name)) rule WHERE rule IS DISTINCT FROM ${of('rule')}(changed.target, rule::jsonb - 0))
    WHERE name = changed.name RETURNING blind INTO is_blind;
    -- Writers' connections have planned the trigger for the columns' old types. This makes them plan it again.
    IF NOT is_blind AND pg_try_advisory_xact_lock(${turnOf(names)}) THEN
      BEGIN
        EXECUTE format('ALTER FUNCTION %s() VOLATILE', ${of('function_of')}(changed.name));
      EXCEPTION WHEN OTHERS THEN NULL;  -- Without it they log the whole table, which is safe.
      END;
    END IF;
    DELETE FROM ${of('tables')} t WHERE name = changed.name AND blind
      AND NOT EXISTS (SELECT FROM ${of('register')} WHERE beat >= 0 AND jsonb_exists(rules, t.name));
  END LOOP;
  RETURN (SELECT coalesce(json_agg(name), '[]') FROM ${of('tables')} WHERE blind);
END $$;

-- Adds rules to a table, and puts back a trigger that has gone. With nothing to do, it takes no lock on the table.
CREATE OR REPLACE PROCEDURE ${of('watch')}(target regclass, wanted jsonb) LANGUAGE plpgsql ${PINNED} AS $watch$
DECLARE
  watched text := target;
  trigger name := ${of('trigger_of')}(watched);
  handler text := ${of('function_of')}(watched);
  changed boolean;
  kept    text[];
  item    record;
BEGIN
  PERFORM ${takeTurn(names)};
  FOR item IN SELECT value FROM jsonb_array_elements(wanted) WHERE ${of('rule')}(target, value) IS NULL LOOP
    RAISE 'watch: % lacks one of the columns %, or rows cannot be picked by the first', watched, item.value;
  END LOOP;
  -- Rules add up, so that two versions of a service can run side by side. One that no longer fits goes with its last user.
  kept := ARRAY(
    SELECT ${of('rule')}(target, value) FROM jsonb_array_elements(wanted)
    UNION
    SELECT rule FROM unnest(${of('rules_of')}(watched)) rule WHERE rule = ${of('rule')}(target, rule::jsonb - 0)
    UNION
    SELECT jsonb_array_elements_text(rules -> watched) FROM ${of('register')} WHERE beat >= 0
    ORDER BY 1);
  changed := kept IS DISTINCT FROM ${of('rules_of')}(watched);

  IF changed THEN
    EXECUTE format('CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER ${PINNED} AS %L', handler,
      format(${literal(triggerBody(names))},
        'shelflife.rows_' || right(trigger, 12), (${of('all_of')}(watched))[1:1], ${of('all_of')}(watched),
        CASE WHEN kept = '{}' THEN 0 ELSE ${MAX_ROWS} END,
        (SELECT string_agg(format(${literal(RULE_BODY)}, rule::jsonb ->> 1, ${tag('watched || rule')} || ':', (
           SELECT coalesce('record_image_ne(ROW(' || string_agg(format('OLD.%I', name), ', ') || '), ROW(' || string_agg(format('NEW.%I', name), ', ') || '))', 'true')
           FROM jsonb_array_elements_text(rule::jsonb - 0 - 0) name), CASE WHEN rule::jsonb ->> 0 = 'text' THEN 'rtrim' END), '')
         FROM unnest(kept) rule)));
    EXECUTE format('COMMENT ON FUNCTION %s() IS %L', handler, kept);
  END IF;

  -- A table that was swapped out keeps the trigger, which would stop it from becoming a partition of its successor.
  FOR item IN SELECT tgrelid::regclass AS member FROM pg_trigger WHERE tgfoid = to_regproc(handler) AND tgparentid = 0
              AND tgrelid NOT IN (SELECT member FROM ${of('family')}(target, trigger)) LOOP
    EXECUTE format('DROP TRIGGER %I ON %s', trigger, item.member);
  END LOOP;
  -- Creating a trigger waits for the open writers, which logged by the old rules, and shows in the catalogue.
  FOR item IN SELECT member FROM ${of('family')}(target, trigger)
              WHERE (member = target OR NOT is_partition) AND (changed OR enabled IS NULL) LOOP
    EXECUTE format('CREATE OR REPLACE TRIGGER %I AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION %s()', trigger, item.member, handler);
  END LOOP;
  -- It has to fire in the replica role too. One that somebody has disabled is left so.
  FOR item IN SELECT member FROM ${of('family')}(target, trigger) WHERE enabled IN ('O', 'R') LOOP
    EXECUTE format('ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I', item.member, trigger);
  END LOOP;
END $watch$;`;
