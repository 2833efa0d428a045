-- The word index answers a prefix by collecting every product that has it, but skips ahead when it is given whole words.
-- So a prefix is spelled out as the words that it begins, which are kept here.

-- Every word that has been indexed. A word may stand twice: a unique key would make writers wait for each other.
CREATE TABLE search_lexicon (word text COLLATE "C" NOT NULL);
INSERT INTO search_lexicon SELECT word FROM ts_stat('SELECT all_words FROM product_search');
CREATE INDEX ON search_lexicon (word);

CREATE FUNCTION learn_words() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
  INSERT INTO search_lexicon
  SELECT added FROM unnest(tsvector_to_array(ts_delete(NEW.all_words, tsvector_to_array(coalesce(OLD.all_words, ''))))) added
  WHERE NOT EXISTS (SELECT FROM search_lexicon WHERE word = added OFFSET 0);
  RETURN NULL;
END $$;
CREATE TRIGGER lexicon AFTER INSERT OR UPDATE ON product_search FOR EACH ROW EXECUTE FUNCTION learn_words();
ALTER TABLE product_search ENABLE ALWAYS TRIGGER lexicon;

-- The same query, in whole words as far as it can be: a prefix of over 8 words stays one. No word holds a quote.
CREATE FUNCTION search_spelled_out(query tsquery) RETURNS tsquery LANGUAGE plpgsql STABLE STRICT
SET enable_seqscan = off SET jit = off AS $$
DECLARE
  spelled text := query;
  prefix  text;
  longer  text[];
BEGIN
  FOREACH prefix IN ARRAY ARRAY(SELECT DISTINCT (regexp_matches(spelled, '''([^'']+)'':\*', 'g'))[1]) LOOP
    longer := ARRAY(SELECT word FROM search_lexicon WHERE word > prefix AND word < prefix || U&'\+10FFFF' ORDER BY word LIMIT 9);
    CONTINUE WHEN cardinality(longer) > 8;
    spelled := replace(spelled, format('%L:*', prefix), format('(''%s'')', array_to_string(prefix || longer, ''' | ''')));
  END LOOP;
  RETURN spelled::tsquery;
END $$;

-- Rank: whole words in the name (tier 1), then every other match (tier 2). A place is [tier, name's length, id].
-- STABLE makes it read the lexicon and the products in one snapshot.
CREATE OR REPLACE FUNCTION search_products(words text, after integer[], most integer)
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
    second := search_tier(NULL, search_spelled_out(search_query(words, true)), exact, after, most - cardinality(first));
  END IF;
  RETURN QUERY SELECT ARRAY[CASE WHEN p.id = ANY (first) THEN 1 ELSE 2 END, length(p.name), p.id], p.id, p.name, p.price_cents::float8
  FROM products p WHERE p.id = ANY (first || second) ORDER BY 1;
END $$;
