-- Page versions and the register of instances. Nothing here knows what a page shows:
-- the owner of the data calls shown_on_page() for every table that a page reads.

CREATE TABLE page_versions (
  id      bigint PRIMARY KEY,
  version bigint NOT NULL DEFAULT 1,
  xid     xid8   NOT NULL DEFAULT pg_current_xact_id()  -- the transaction that set this version
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05);
CREATE INDEX ON page_versions (xid);

-- A transaction raises a page's version by exactly one, however often it touches the page.
-- The row outlives its page, as a tombstone.
CREATE FUNCTION touch_page(page bigint) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO page_versions AS v (id) VALUES (page)
  ON CONFLICT (id) DO UPDATE SET version = v.version + 1, xid = excluded.xid WHERE v.xid <> excluded.xid;
END $$;

-- For TRUNCATE.
CREATE FUNCTION touch_every_page() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE page_versions SET version = version + 1, xid = pg_current_xact_id() WHERE xid <> pg_current_xact_id();
  RETURN NULL;
END $$;

-- Declares that each row of `source` is shown on the page whose id is in `id_column`.
CREATE PROCEDURE shown_on_page(source regclass, id_column name) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($ddl$
    CREATE OR REPLACE FUNCTION %3$I() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $body$
    BEGIN
      IF NEW.%2$I IS NOT NULL THEN PERFORM touch_page(NEW.%2$I); END IF;
      IF OLD.%2$I IS NOT NULL AND OLD.%2$I IS DISTINCT FROM NEW.%2$I THEN PERFORM touch_page(OLD.%2$I); END IF;
      RETURN NULL;
    END $body$;
    CREATE TRIGGER touch AFTER INSERT OR UPDATE OR DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION %3$I();
    CREATE TRIGGER touch_all AFTER TRUNCATE ON %1$s EXECUTE FUNCTION touch_every_page();
  $ddl$, source, id_column, 'touch_page_by_' || id_column);
END $$;

-- A BEFORE statement trigger for changes that reach other pages, or that change which pages are reached.
-- They take turns: otherwise two renames deadlock, and a page that joins a brand during its rename is missed.
-- The lock is a row, so a REPEATABLE READ transaction with an outdated view of the pages fails instead of missing one.
CREATE TABLE page_reach_lock (xid xid8 NOT NULL);
INSERT INTO page_reach_lock VALUES ('0');

CREATE FUNCTION take_reach_lock() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE page_reach_lock SET xid = pg_current_xact_id() WHERE xid <> pg_current_xact_id();
  RETURN NULL;
END $$;

-- Versions compare only within an epoch. A restore or a failover can take versions back and reuse them, and each
-- of those starts a new server or a new table, so either of these begins a new epoch.
CREATE TABLE page_epoch (epoch text NOT NULL, history text NOT NULL);
INSERT INTO page_epoch VALUES ('', '');

CREATE VIEW page_history AS
  SELECT extract(epoch FROM pg_postmaster_start_time())::text || '/' || pg_relation_filenode('page_versions')::text AS history;

-- On the primary: the epoch, or no row while a new one is due.
CREATE VIEW current_epoch AS SELECT epoch FROM page_epoch JOIN page_history USING (history);

-- What a writer hands to the barrier: every page that its transaction changed, as [id, version] pairs.
-- After a bulk load most rows share one xid, which would make the planner think the index useless.
CREATE FUNCTION changed_pages() RETURNS json LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
  RETURN json_build_object(
    'epoch', (SELECT epoch FROM current_epoch),
    'pages', ARRAY(SELECT ARRAY[id, version] FROM page_versions WHERE xid = (SELECT pg_current_xact_id_if_assigned())));
END $$;

-- Unlogged, so that a heartbeat never waits for the disk. A crash empties it, and every instance joins again.
CREATE UNLOGGED TABLE page_readers (name text PRIMARY KEY, beat bigint NOT NULL DEFAULT 0);

CREATE FUNCTION join_readers(reader text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE page_epoch e SET epoch = left(gen_random_uuid()::text, 8), history = h.history
  FROM page_history h WHERE e.history <> h.history;
  IF FOUND THEN
    -- A dump from another server can carry transaction ids that this one has yet to use.
    UPDATE page_versions SET xid = '0' WHERE xid >= pg_snapshot_xmax(pg_current_snapshot());
  END IF;
  INSERT INTO page_readers AS r (name) VALUES (reader) ON CONFLICT (name) DO UPDATE SET beat = r.beat + 1;
END $$;

-- The versions committed since the snapshot `since`, or all of them if it is null. Transaction ids are not in commit
-- order, so the cursor is a snapshot: what had not begun then, and what was still running.
-- STABLE makes the whole function see one snapshot, which is the next cursor.
CREATE FUNCTION poll_pages(since pg_snapshot) RETURNS json LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
DECLARE
  pages json;
BEGIN
  IF since IS NULL THEN
    SELECT json_agg(ARRAY[id, version]) INTO pages FROM page_versions;
  ELSIF since::text <> pg_current_snapshot()::text THEN
    SELECT json_agg(ARRAY[id, version]) INTO pages FROM (
      SELECT id, version FROM page_versions WHERE xid >= pg_snapshot_xmax(since)
      UNION ALL
      SELECT id, version FROM page_versions WHERE xid = ANY (ARRAY(SELECT pg_snapshot_xip(since)))
    ) changed;
  END IF;
  RETURN json_build_object(
    'epoch', (SELECT epoch FROM current_epoch),
    'pages', coalesce(pages, '[]'),
    'readers', (SELECT coalesce(json_object_agg(name, beat), '{}') FROM page_readers),
    'snapshot', pg_current_snapshot());
END $$;
