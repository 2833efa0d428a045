-- Every write of the API. Each checks its own condition under Postgres's row locks, so it is safe whatever became of
-- the Redis lock, and each runs inside one statement, so a client that freezes holds nothing.

CREATE FUNCTION create_product(fields jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  page bigint;
BEGIN
  INSERT INTO products (name, description, price_cents)
  VALUES (fields ->> 'name', coalesce(fields ->> 'description', ''), (fields -> 'priceCents')::integer)
  RETURNING id INTO page;
  INSERT INTO stock (product_id, available) VALUES (page, coalesce((fields -> 'stock')::integer, 0));
  RETURN page;
END $$;

-- False when there is no such product.
CREATE FUNCTION edit_product(page bigint, fields jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  UPDATE products SET price_cents = coalesce((fields -> 'priceCents')::integer, price_cents) WHERE id = page;
  IF NOT FOUND THEN RETURN false; END IF;
  -- Naming one of these columns in SET fires its triggers, so each is named only when it is given.
  IF fields ? 'name' THEN
    UPDATE products SET name = fields ->> 'name' WHERE id = page;
  END IF;
  IF fields ? 'description' THEN
    UPDATE products SET description = fields ->> 'description' WHERE id = page;
  END IF;
  IF fields ? 'stock' THEN
    INSERT INTO stock (product_id, available) VALUES (page, (fields -> 'stock')::integer)
    ON CONFLICT (product_id) DO UPDATE SET available = excluded.available;
  END IF;
  RETURN true;
END $$;

-- False when there are not enough units.
CREATE FUNCTION buy_product(page bigint, units integer, key text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  UPDATE stock SET available = available - units, sold = sold + units WHERE product_id = page AND available >= units;
  IF NOT FOUND THEN RETURN false; END IF;
  INSERT INTO purchases (product_id, quantity, idempotency_key, page_version)
  SELECT page, units, key, version FROM page_versions WHERE id = page;
  RETURN true;
END $$;

-- One write, as `Change` in change.ts describes it. A refused write has changed nothing.
CREATE FUNCTION write_product(change jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  kind     text   := change ->> 'kind';
  page     bigint := change -> 'id';
  fields   jsonb  := change -> 'fields';
  key      text   := change ->> 'idempotencyKey';
  wanted   jsonb  := change -> 'sections';
  lines    text[];
  earlier  purchases;
  tag      text;
  conditional boolean := change ? 'ifMatch' OR change ? 'ifNoneMatch';
BEGIN
  IF kind = 'create' THEN
    RETURN json_build_object('outcome', 'done', 'id', create_product(fields));
  END IF;

  -- Locks come in one order: reach, key, product. The empty UPDATE fires the trigger that takes the first.
  IF kind = 'delete' OR fields ? 'name' THEN
    UPDATE products SET name = name WHERE false;
  END IF;
  IF key IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(hashtextextended(key, 0));
    SELECT * INTO earlier FROM purchases WHERE idempotency_key = key;
    IF FOUND AND (earlier.product_id, earlier.quantity) = (page, (fields -> 'quantity')::integer) THEN
      RETURN json_build_object('outcome', 'replayed', 'id', page, 'version', earlier.page_version);
    ELSIF FOUND THEN
      RETURN json_build_object('outcome', 'key-reused');
    END IF;
  END IF;
  IF kind <> 'edit' OR conditional THEN  -- A plain edit locks the product by updating it.
    PERFORM FROM products WHERE id = page FOR NO KEY UPDATE;
    IF NOT FOUND THEN RETURN json_build_object('outcome', 'not-found'); END IF;
  END IF;

  IF conditional THEN
    SELECT (SELECT epoch FROM current_epoch) || '-' || version INTO tag FROM page_versions WHERE id = page FOR UPDATE;
    IF tag IS NULL OR NOT change -> 'ifMatch' ?| ARRAY[tag, '*'] OR change -> 'ifNoneMatch' ?| ARRAY[tag, '*'] THEN
      RETURN json_build_object('outcome', 'precondition-failed');
    END IF;
  END IF;

  CASE kind
  WHEN 'edit' THEN
    IF NOT edit_product(page, fields) THEN RETURN json_build_object('outcome', 'not-found'); END IF;
  WHEN 'delete' THEN
    DELETE FROM products WHERE id = page;
  WHEN 'review' THEN
    INSERT INTO reviews (product_id, rating, author, body)
    VALUES (page, (fields -> 'rating')::integer, fields ->> 'author', fields ->> 'body');
  WHEN 'purchase' THEN
    IF NOT buy_product(page, (fields -> 'quantity')::integer, key) THEN
      RETURN json_build_object('outcome', 'sold-out');
    END IF;
  END CASE;

  -- The sections that the caller asked for. This transaction holds the page's version, so they belong to that version.
  IF wanted ? 'product' THEN lines := lines || (SELECT line FROM page_product(page)); END IF;
  IF wanted ? 'stock'   THEN lines := lines || (SELECT line FROM page_stock(page));   END IF;
  IF wanted ? 'rating'  THEN lines := lines || (SELECT line FROM page_rating(page));  END IF;
  IF wanted ? 'reviews' THEN lines := lines || (SELECT line FROM page_reviews(page)); END IF;
  RETURN json_build_object('outcome', 'done', 'id', page, 'sections', lines);
END $$;

-- Several writes in one commit. Writes that share a commit give up quickly on a row lock, so that
-- one that is blocked cannot hold up the rest; the caller then sends each by itself.
CREATE FUNCTION write_products(changes jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  results json[] := '{}';
BEGIN
  IF jsonb_array_length(changes) > 1 THEN PERFORM set_config('lock_timeout', '25ms', true); END IF;
  FOR n IN 0 .. jsonb_array_length(changes) - 1 LOOP
    results := results || write_product(changes -> n);
  END LOOP;
  RETURN json_build_object('results', results, 'changes', changed_pages());
END $$;
