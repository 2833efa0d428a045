-- The page's 8 queries. Each gives one line of the page's JSON, and the planner inlines it into its caller,
-- so the same text serves 8 statements, one statement, and a writer that needs a single section.
-- Only page_product gives no row for a missing product.

CREATE FUNCTION page_product(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT format('"name":%s,"description":%s,"priceCents":%s,"brand":{"id":%s,"name":%s}',
                to_json(p.name), to_json(p.description), p.price_cents, b.id, to_json(b.name))
  FROM products p JOIN brands b ON b.id = p.brand_id WHERE p.id = page
$$;

CREATE FUNCTION page_breadcrumb(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  WITH RECURSIVE path AS (
    SELECT c.*, 1 AS depth FROM products p JOIN categories c ON c.id = p.category_id WHERE p.id = page
    UNION ALL
    SELECT parent.*, depth + 1
    FROM path, LATERAL (SELECT * FROM categories WHERE id = path.parent_id LIMIT 1) parent WHERE depth < 32)
  SELECT '"breadcrumb":' || array_to_json(ARRAY(SELECT crumb FROM (SELECT id, name FROM path ORDER BY depth DESC) crumb))::text
$$;

CREATE FUNCTION page_variants(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT '"variants":' || array_to_json(ARRAY(SELECT variant FROM (
    SELECT sku, colour, size FROM variants WHERE product_id = page ORDER BY sku) variant))::text
$$;

CREATE FUNCTION page_images(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT '"images":' || array_to_json(ARRAY(SELECT image FROM (
    SELECT url, alt FROM images WHERE product_id = page ORDER BY position) image))::text
$$;

CREATE FUNCTION page_stock(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT format('"stock":{"available":%s,"sold":%s}', coalesce(sum(available), 0), coalesce(max(sold), 0))
  FROM stock WHERE product_id = page
$$;

CREATE FUNCTION page_rating(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT format('"rating":{"count":%s,"average":%s}', coalesce(sum(count), 0),
                coalesce(round(sum(count * rating)::numeric / nullif(sum(count), 0), 2)::text, 'null'))
  FROM review_counts WHERE product_id = page
$$;

CREATE FUNCTION page_reviews(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT '"reviews":' || array_to_json(ARRAY(SELECT review FROM (
    SELECT id, rating, author, body, to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS "createdAt"
    FROM reviews WHERE product_id = page ORDER BY id DESC LIMIT 5) review))::text
$$;

CREATE FUNCTION page_related(page bigint) RETURNS TABLE (line text) LANGUAGE sql STABLE AS $$
  SELECT '"related":' || array_to_json(ARRAY(SELECT related FROM (
    SELECT p.id, p.name FROM related_products r JOIN products p ON p.id = r.related_id
    WHERE r.product_id = page ORDER BY r.position) related))::text
$$;
