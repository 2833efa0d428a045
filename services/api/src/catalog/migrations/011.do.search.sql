-- A product that is indexed while its brand is renamed must end with both changes. Sharing the brand's row makes one
-- wait for the other, before either has locked anything in the index.
CREATE OR REPLACE FUNCTION index_products() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF TG_TABLE_NAME = 'brands' THEN
    UPDATE product_search s SET all_words = source.all_words
    FROM product_search_source source WHERE source.brand_id = NEW.id AND s.id = source.id;
  ELSE
    PERFORM FROM brands WHERE id IN (OLD.brand_id, NEW.brand_id) ORDER BY id FOR SHARE;
    INSERT INTO product_search SELECT id, name_length, name_words, all_words FROM product_search_source WHERE id = NEW.id
    ON CONFLICT (id) DO UPDATE
    SET name_length = excluded.name_length, name_words = excluded.name_words, all_words = excluded.all_words;
  END IF;
  RETURN NULL;
END $$;

-- Rank: whole words in the name (tier 1), then every other match (tier 2). A place is [tier, name's length, id].
-- The price is cast, so that search outlives a change of the column's type.
DROP FUNCTION search_products;
CREATE FUNCTION search_products(words text, after integer[], most integer)
RETURNS TABLE (place integer[], id integer, name text, "priceCents" float8) LANGUAGE plpgsql STABLE AS $$
DECLARE
  exact  tsquery := search_query(words, false);
  first  integer[] := '{}';
  second integer[] := '{}';
BEGIN
  IF after[1] = 1 THEN
    first := search_tier(exact, NULL, NULL, after, most);
    after := '{2,0,0}';
  END IF;
  IF cardinality(first) < most THEN
    second := search_tier(NULL, search_query(words, true), exact, after, most - cardinality(first));
  END IF;
  RETURN QUERY SELECT ARRAY[CASE WHEN p.id = ANY (first) THEN 1 ELSE 2 END, length(p.name), p.id], p.id, p.name, p.price_cents::float8
  FROM products p WHERE p.id = ANY (first || second) ORDER BY 1;
END $$;
