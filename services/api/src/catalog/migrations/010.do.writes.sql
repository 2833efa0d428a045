-- Every write of the API. Each checks its own condition under Postgres's row locks, so it is safe whatever became of
-- the Redis lock, and each runs inside one statement, so a client that freezes holds nothing.

DROP FUNCTION write_products, write_product, create_product, edit_product, buy_product;

CREATE FUNCTION create_product(fields jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  made record;
BEGIN
  INSERT INTO products (name, description, price_cents)
  VALUES (fields ->> 'name', coalesce(fields ->> 'description', ''), (fields -> 'priceCents')::integer)
  RETURNING id, version INTO made;
  INSERT INTO stock (product_id, available) VALUES (made.id, coalesce((fields -> 'stock')::integer, 0));
  RETURN json_build_object('outcome', 'done', 'id', made.id, 'version', made.version);
END $$;

-- Each of these gives the product's new version, or null if it has refused.

CREATE FUNCTION edit_product(page bigint, fields jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  raised bigint;
BEGIN
  UPDATE products SET version = version + 1, price_cents = coalesce((fields -> 'priceCents')::integer, price_cents)
  WHERE id = page RETURNING version INTO raised;
  IF fields - 'priceCents' = '{}' OR NOT FOUND THEN RETURN raised; END IF;
  -- Naming one of these columns in SET indexes the product again.
  IF fields ?| '{name,description}' THEN
    UPDATE products SET name = coalesce(fields ->> 'name', name), description = coalesce(fields ->> 'description', description)
    WHERE id = page;
  END IF;
  IF fields ? 'stock' THEN
    INSERT INTO stock (product_id, available) VALUES (page, (fields -> 'stock')::integer)
    ON CONFLICT (product_id) DO UPDATE SET available = excluded.available;
  END IF;
  RETURN raised;
END $$;

CREATE FUNCTION buy_product(page bigint, units integer, key text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  raised bigint;
BEGIN
  WITH sale AS (
    UPDATE stock SET available = available - units, sold = sold + units WHERE product_id = page AND available >= units RETURNING 1
  ), product AS (
    UPDATE products SET version = version + 1 FROM sale WHERE id = page RETURNING version
  )
  INSERT INTO purchases (product_id, quantity, idempotency_key, page_version) SELECT page, units, key, version FROM product
  RETURNING page_version INTO raised;
  RETURN raised;
END $$;

CREATE FUNCTION review_product(page bigint, fields jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  raised bigint;
BEGIN
  UPDATE products SET version = version + 1 WHERE id = page RETURNING version INTO raised;
  INSERT INTO reviews (product_id, rating, author, body)
  VALUES (page, (fields -> 'rating')::integer, fields ->> 'author', fields ->> 'body');
  RETURN raised;
END $$;

-- One write, as `Change` in change.ts describes it. A refused write has changed nothing.
CREATE FUNCTION write_product(change jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  kind    text   := change ->> 'kind';
  page    bigint := change -> 'id';
  fields  jsonb  := change -> 'fields';
  key     text   := change ->> 'idempotencyKey';
  earlier record;
  held    bigint;
  raised  bigint;
  tags    text[];
BEGIN
  IF kind = 'create' THEN RETURN create_product(fields); END IF;

  -- Locks come in one order: the key, the product, its parts.
  IF key IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(hashtextextended(key, 0));
    SELECT product_id, quantity, page_version INTO earlier FROM purchases WHERE idempotency_key = key;
    IF FOUND AND (earlier.product_id, earlier.quantity) = (page, (fields -> 'quantity')::integer) THEN
      RETURN json_build_object('outcome', 'replayed', 'id', page, 'version', earlier.page_version);
    ELSIF FOUND THEN
      RETURN json_build_object('outcome', 'key-reused');
    END IF;
  END IF;
  IF kind <> 'edit' OR change ?| '{ifMatch,ifNoneMatch}' THEN  -- A plain edit locks the product by updating it.
    SELECT version INTO held FROM products WHERE id = page FOR NO KEY UPDATE;
    IF NOT FOUND THEN RETURN json_build_object('outcome', 'not-found'); END IF;
    IF change ?| '{ifMatch,ifNoneMatch}' THEN
      tags := ARRAY[shelflife_shop_epoch() || '-' || held, '*'];
      IF NOT change -> 'ifMatch' ?| tags OR change -> 'ifNoneMatch' ?| tags THEN
        RETURN json_build_object('outcome', 'precondition-failed');
      END IF;
    END IF;
  END IF;

  IF kind = 'edit' THEN
    raised := edit_product(page, fields);
  ELSIF kind = 'purchase' THEN
    raised := buy_product(page, (fields -> 'quantity')::integer, key);
  ELSIF kind = 'review' THEN
    raised := review_product(page, fields);
  ELSE
    DELETE FROM products WHERE id = page RETURNING version + 1 INTO raised;
  END IF;
  IF raised IS NULL THEN
    RETURN json_build_object('outcome', CASE WHEN kind = 'purchase' THEN 'sold-out' ELSE 'not-found' END);
  END IF;
  RETURN json_build_object('outcome', 'done', 'id', page, 'version', raised);
END $$;

-- The sections that a write can change, by name.
CREATE FUNCTION page_section(page bigint, section text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  CASE section
  WHEN 'product' THEN RETURN (SELECT line FROM page_product(page));
  WHEN 'stock'   THEN RETURN (SELECT line FROM page_stock(page));
  WHEN 'rating'  THEN RETURN (SELECT line FROM page_rating(page));
  WHEN 'reviews' THEN RETURN (SELECT line FROM page_reviews(page));
  END CASE;
END $$;

-- Several writes in one commit, and then the [id, section] pairs that the caller wants. This transaction holds those
-- products' rows, so each section belongs to its last version.
-- It gives up on a row lock before Postgres would look for a deadlock, so a transaction in SQL is never the victim.
CREATE FUNCTION write_products(changes jsonb, sections jsonb, lock_wait_ms text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  results json[] := '{}';
  lines   text[] := '{}';
BEGIN
  lock_wait_ms := set_config('lock_timeout', lock_wait_ms, true);
  FOR n IN 0 .. jsonb_array_length(changes) - 1 LOOP
    results := results || write_product(changes -> n);
  END LOOP;
  FOR n IN 0 .. jsonb_array_length(sections) - 1 LOOP
    lines := lines || page_section((sections -> n -> 0)::bigint, sections -> n ->> 1);
  END LOOP;
  RETURN json_build_object('results', results, 'lines', lines, 'xid', pg_current_xact_id_if_assigned());
END $$;
