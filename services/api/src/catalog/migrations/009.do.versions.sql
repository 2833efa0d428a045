-- A product's version becomes a column of its own. It rises with every change to the product's own data, by whatever
-- route, and by one in each transaction unless the writer raises it further.

DO $$
DECLARE
  made regprocedure;
BEGIN
  FOR made IN SELECT oid FROM pg_proc WHERE pronamespace = current_schema()::regnamespace AND proname LIKE 'touch\_page\_by\_%' LOOP
    EXECUTE format('DROP FUNCTION %s CASCADE', made);
  END LOOP;
END $$;
DROP FUNCTION touch_every_page, take_reach_lock, touch_pages_listing_product, touch_pages_of_brand, touch_pages_under_category CASCADE;
DROP ROUTINE touch_page, shown_on_page, changed_pages, join_readers, poll_pages;

ALTER TABLE products ADD version bigint NOT NULL DEFAULT 1;
UPDATE products p SET version = v.version FROM page_versions v WHERE v.id = p.id AND v.version <> 1;

-- A product that is put back under its old id goes on from its last version.
CREATE TABLE deleted_products (id bigint PRIMARY KEY, version bigint NOT NULL);
INSERT INTO deleted_products SELECT id, version FROM page_versions v WHERE NOT EXISTS (SELECT FROM products WHERE id = v.id);

DROP VIEW current_epoch, page_history;
DROP TABLE page_versions, page_reach_lock, page_epoch, page_readers;

CREATE FUNCTION keep_version() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  CASE TG_OP
  WHEN 'UPDATE' THEN
    NEW.version := OLD.version + (OLD.xmin <> pg_current_xact_id()::xid)::integer;
  WHEN 'INSERT' THEN
    NEW.version := greatest(NEW.version, (SELECT version + 1 FROM deleted_products WHERE id = NEW.id));
  WHEN 'DELETE' THEN
    INSERT INTO deleted_products VALUES (OLD.id, OLD.version + 1) ON CONFLICT (id) DO UPDATE SET version = excluded.version;
  WHEN 'TRUNCATE' THEN
    INSERT INTO deleted_products SELECT id, version + 1 FROM products ON CONFLICT (id) DO UPDATE SET version = excluded.version;
  END CASE;
  RETURN NEW;
END $$;

CREATE TRIGGER version_update BEFORE UPDATE ON products FOR EACH ROW WHEN (NEW.version <= OLD.version) EXECUTE FUNCTION keep_version();
CREATE TRIGGER version_insert BEFORE INSERT ON products FOR EACH ROW EXECUTE FUNCTION keep_version();
CREATE TRIGGER version_delete AFTER DELETE ON products FOR EACH ROW EXECUTE FUNCTION keep_version();
CREATE TRIGGER version_truncate BEFORE TRUNCATE ON products EXECUTE FUNCTION keep_version();
ALTER TABLE products ENABLE ALWAYS TRIGGER version_update, ENABLE ALWAYS TRIGGER version_insert,
  ENABLE ALWAYS TRIGGER version_delete, ENABLE ALWAYS TRIGGER version_truncate;

-- For the tables whose rows belong to one product.
CREATE FUNCTION raise_version() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF TG_OP = 'TRUNCATE' THEN
    UPDATE products SET version = version + 1 WHERE xmin <> pg_current_xact_id()::xid;
  ELSE
    UPDATE products SET version = version + 1 WHERE id IN (OLD.product_id, NEW.product_id) AND xmin <> pg_current_xact_id()::xid;
  END IF;
  RETURN NULL;
END $$;

DO $$
DECLARE
  part text;
BEGIN
  FOREACH part IN ARRAY '{variants,images,stock,reviews,review_counts,related_products}'::text[] LOOP
    EXECUTE format('
      CREATE TRIGGER version AFTER INSERT OR UPDATE OR DELETE ON %1$I FOR EACH ROW EXECUTE FUNCTION raise_version();
      CREATE TRIGGER version_truncate AFTER TRUNCATE ON %1$I EXECUTE FUNCTION raise_version();
      ALTER TABLE %1$I ENABLE ALWAYS TRIGGER version, ENABLE ALWAYS TRIGGER version_truncate', part);
  END LOOP;
END $$;

-- The brand moves to the second section, so that the first holds nothing but the product's own row.
CREATE OR REPLACE FUNCTION page_product(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT format('"name":%s,"description":%s,"priceCents":%s', to_json(name), to_json(description), price_cents)
  FROM products WHERE id = page
$$;

CREATE OR REPLACE FUNCTION page_breadcrumb(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  WITH RECURSIVE path AS (
    SELECT c.*, 1 AS depth FROM products p JOIN categories c ON c.id = p.category_id WHERE p.id = page
    UNION ALL
    SELECT parent.*, depth + 1
    FROM path, LATERAL (SELECT * FROM categories WHERE id = path.parent_id LIMIT 1) parent WHERE depth < 32)
  SELECT format('"brand":{"id":%s,"name":%s},"breadcrumb":%s', b.id, to_json(b.name),
                array_to_json(ARRAY(SELECT crumb FROM (SELECT id, name FROM path ORDER BY depth DESC) crumb)))
  FROM products p JOIN brands b ON b.id = p.brand_id WHERE p.id = page
$$;
