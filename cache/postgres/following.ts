// The SQL that instances call: join, poll, beat, tidy, recall and replayed.
import type { Names } from './names.ts';
import { literal } from './session.ts';
import { PINNED, takeTurn } from './watching.ts';

/** More rows than this at once count as a change to everything. */
const MAX_POLLED = 50_000;
const MAX_PRUNED = 50_000;
const HISTORY_TAGS = 100_000;

/** The log is short and its statistics are always out of date, so the planner is told which way to go. */
const DEFINER = `LANGUAGE plpgsql SECURITY DEFINER ${PINNED} SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan`;

/**
 * Ticks compare only within an epoch. A restore, a failover or a clone can take them back or reuse them, and each of
 * those starts a new server or a new file. A crash empties the table.
 */
const isCurrent = ({ of }: Names): string =>
  `started = pg_postmaster_start_time() AND path = pg_relation_filepath(${literal(of('log'))})`;

/** The functions that only a service's own role may call. */
export const granted = ({ of }: Names): string =>
  ['epoch', 'join', 'poll', 'beat', 'tidy', 'recall', 'notice', 'replayed'].map(of).join(', ');

export const followingSql = (names: Names, { of } = names): string => `
-- Null while a new epoch is due.
CREATE OR REPLACE FUNCTION ${of('epoch')}() RETURNS text STABLE ${DEFINER} AS $$
BEGIN
  RETURN (SELECT epoch FROM ${of('state')} WHERE ${isCurrent(names)});
END $$;

-- The rows that the second snapshot sees and the first did not: what had not begun then, and what was still running.
CREATE OR REPLACE FUNCTION ${of('between')}(since pg_snapshot, upto pg_snapshot) RETURNS SETOF ${of('log')} LANGUAGE sql STABLE AS $$
  SELECT * FROM ${of('log')} WHERE xid >= pg_snapshot_xmax(since) AND xid < pg_snapshot_xmax(upto) AND pg_visible_in_snapshot(xid, upto)
  UNION ALL
  SELECT * FROM ${of('log')} WHERE xid = ANY (ARRAY(SELECT id FROM pg_snapshot_xip(since) id WHERE pg_visible_in_snapshot(id, upto)))
$$;

CREATE OR REPLACE FUNCTION ${of('join')}(instance text, wanted jsonb) RETURNS json ${DEFINER} AS $$
DECLARE
  now_seen  pg_snapshot := pg_current_snapshot();
  new_epoch text := left(replace(gen_random_uuid()::text, '-', ''), 12);
  unwatched text[];
BEGIN
  PERFORM ${takeTurn(names)};
  unwatched := ARRAY(SELECT key FROM jsonb_each(wanted) WHERE (to_jsonb(${of('rules_of')}(key)) @> value) IS NOT TRUE);
  IF unwatched <> '{}' THEN RETURN json_build_object('unwatched', unwatched); END IF;

  IF ${of('epoch')}() IS NULL THEN
    -- Newest first: a dump from another server can carry ids that this one has yet to use. Pruning takes the rest.
    DELETE FROM ${of('log')} WHERE ctid = ANY (ARRAY(SELECT ctid FROM ${of('log')} ORDER BY xid DESC LIMIT ${MAX_PRUNED}));
    DELETE FROM ${of('history')};
    DELETE FROM ${of('register')};
    DELETE FROM ${of('state')};
    INSERT INTO ${of('state')} (epoch, started, path, dated, pruned, prunable)
    VALUES (new_epoch, pg_postmaster_start_time(), pg_relation_filepath(${literal(of('log'))}), now_seen, now_seen, now_seen);
    EXECUTE format('COMMENT ON TABLE %s IS %L', ${literal(of('state'))}, new_epoch);
  END IF;
  -- A prepared transaction outlives a crash or a failover, and its rows in the log do not.
  INSERT INTO ${of('log')} SELECT id, ${of('all_of')}(key) FROM pg_snapshot_xip(now_seen) id, jsonb_each(wanted)
  WHERE id::xid IN (SELECT transaction FROM pg_prepared_xacts WHERE database = current_database());
  -- The update is for its lock: "notice" deletes a table that it finds no instance for.
  INSERT INTO ${of('tables')} (name, trigger) SELECT key, ${of('trigger_of')}(key) FROM jsonb_each(wanted) ORDER BY key
  ON CONFLICT (name) DO UPDATE SET trigger = excluded.trigger;
  INSERT INTO ${of('register')} AS r (name, rules) VALUES (instance, wanted) ON CONFLICT (name) DO UPDATE SET beat = r.beat + 1;
  RETURN json_build_object('epoch', ${of('epoch')}(), 'unwatched', unwatched,
    'alone', NOT EXISTS (SELECT FROM ${of('register')} WHERE name <> instance AND beat >= 0));
END $$;

-- STABLE makes the whole function see one snapshot, which is the next cursor. "inspected" is a snapshot in which the
-- catalogue was found unchanged, or null to leave the catalogue alone.
CREATE OR REPLACE FUNCTION ${of('poll')}(since pg_snapshot, since_tick bigint, inspected pg_snapshot, with_lsn boolean)
RETURNS json STABLE ${DEFINER} AS $$
DECLARE
  upto     pg_snapshot := pg_current_snapshot();
  reshaped boolean;
  lsn      numeric;
BEGIN
  IF pg_current_xact_id_if_assigned() IS NOT NULL THEN
    RAISE 'A poll must follow the commit: inside a writing transaction, the snapshot counts that transaction as ended';
  END IF;
  IF inspected::text <> upto::text THEN
    reshaped := EXISTS (SELECT FROM ${of('reshaped')}());
  END IF;
  IF with_lsn AND has_function_privilege('pg_current_wal_insert_lsn()'::regprocedure, 'execute') THEN
    lsn := pg_current_wal_insert_lsn() - '0/0';
  END IF;
  RETURN (
    SELECT json_build_object('epoch', epoch, 'snapshot', upto, 'behind', since_tick < pruned_tick, 'reshaped', reshaped, 'lsn', lsn,
      'beats', (SELECT coalesce(json_object_agg(name, beat), '{}') FROM ${of('register')}),
      'rows', (SELECT CASE WHEN count(*) < ${MAX_POLLED} THEN coalesce(json_agg(xid::text::bigint || tags::bigint[]), '[]') END
               FROM (SELECT * FROM ${of('between')}(since, upto) LIMIT ${MAX_POLLED}) changed))
    FROM ${of('state')} WHERE ${isCurrent(names)});
END $$;

CREATE OR REPLACE FUNCTION ${of('beat')}(instance text, leaving boolean, silent jsonb) RETURNS void ${DEFINER} AS $$
BEGIN
  UPDATE ${of('register')} SET beat = CASE WHEN leaving OR beat < 0 THEN -1 ELSE beat + 1 END WHERE name = instance;
  IF silent <> '{}' THEN
    DELETE FROM ${of('register')} WHERE name IN (
      SELECT name FROM ${of('register')} WHERE to_jsonb(beat) = silent -> name FOR UPDATE SKIP LOCKED);
  END IF;
END $$;

-- Moves what a poll has seen into the history, each transaction at the tick that the caller knows for it, and prunes
-- what went there some seconds ago. True if more is left to prune.
CREATE OR REPLACE FUNCTION ${of('tidy')}(of_epoch text, upto pg_snapshot, upto_tick bigint, known jsonb) RETURNS boolean ${DEFINER} AS $$
DECLARE
  s       ${of('state')};
  entry   record;
  deleted integer;
BEGIN
  SELECT * INTO s FROM ${of('state')} WHERE epoch = of_epoch AND ${isCurrent(names)} FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN RETURN false; END IF;
  IF s.prunable_at NOT BETWEEN now() - interval '5 s' AND now() THEN
    s.pruned := s.prunable;  s.pruned_tick := s.prunable_tick;
    s.prunable := s.dated;   s.prunable_tick := s.dated_tick;  s.prunable_at := now();
  END IF;

  IF upto_tick > s.dated_tick THEN
    WITH changed AS (SELECT * FROM ${of('between')}(s.dated, upto) LIMIT ${MAX_POLLED})
    SELECT array_agg(tag) AS tags, array_agg(tick) AS ticks, (SELECT count(*) FROM changed) AS total INTO entry FROM (
      SELECT tag, max(coalesce((known ->> ('x' || xid::text))::bigint, upto_tick)) AS tick
      FROM (SELECT xid, unnest(tags) AS tag FROM changed) tagged GROUP BY tag) latest;
    IF entry.total = ${MAX_POLLED} THEN
      s.horizon := upto_tick;
    ELSIF entry.total > 0 THEN
      s.total := s.total + cardinality(entry.tags);
      INSERT INTO ${of('history')} VALUES (s.total, upto_tick, entry.tags, entry.ticks);
      WITH forgotten AS (DELETE FROM ${of('history')} WHERE total < s.total - ${HISTORY_TAGS} RETURNING tick)
      SELECT greatest(s.horizon, max(tick)) INTO s.horizon FROM forgotten;
    END IF;
    s.dated := upto;  s.dated_tick := upto_tick;
  END IF;

  -- It starts where it left off: during a long dump or report, deleted rows stay in the index by the million.
  DELETE FROM ${of('log')} WHERE xid = ANY (ARRAY(SELECT xid FROM ${of('between')}(s.swept, s.pruned) LIMIT ${MAX_PRUNED}));
  GET DIAGNOSTICS deleted = ROW_COUNT;
  IF deleted < ${MAX_PRUNED} THEN s.swept := s.pruned; END IF;
  UPDATE ${of('state')} SET (dated, dated_tick, horizon, total, pruned, pruned_tick, swept, prunable, prunable_tick, prunable_at)
    = (s.dated, s.dated_tick, s.horizon, s.total, s.pruned, s.pruned_tick, s.swept, s.prunable, s.prunable_tick, s.prunable_at);
  RETURN deleted >= ${MAX_PRUNED};
END $$;

CREATE OR REPLACE FUNCTION ${of('recall')}(since_tick bigint) RETURNS json STABLE ${DEFINER} AS $$
BEGIN
  RETURN (
    SELECT json_build_object('epoch', epoch, 'snapshot', dated, 'horizon', horizon, 'entries',
      (SELECT coalesce(json_agg(json_build_array(tags, ticks) ORDER BY total), '[]') FROM ${of('history')} WHERE tick > since_tick))
    FROM ${of('state')} WHERE ${isCurrent(names)});
END $$;

-- For a standby, before each load. The epoch is also a comment, which replicates: without it, a standby of a lost
-- history could pass for current. As a function it is planned once, which takes longer than running it.
CREATE OR REPLACE FUNCTION ${of('replayed')}() RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  RETURN json_build_object('lsn', pg_last_wal_replay_lsn() - '0/0', 'epoch', description) FROM pg_catalog.pg_description
  WHERE objoid = ${literal(of('state'))}::regclass AND classoid = 'pg_catalog.pg_class'::regclass AND objsubid = 0;
END $$;

REVOKE ALL ON FUNCTION ${granted(names)} FROM PUBLIC;`;
