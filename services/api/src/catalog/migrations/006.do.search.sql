-- Search. The stored text and the query go through the same folding, so they meet however either was typed.

CREATE TEXT SEARCH DICTIONARY stem_english (TEMPLATE = snowball, LANGUAGE = english);  -- with no stop words
CREATE TEXT SEARCH CONFIGURATION stemmed (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION stemmed ALTER MAPPING FOR asciiword WITH stem_english;

-- Lower-case words with spaces between them, and no accents or punctuation.
CREATE FUNCTION search_fold(words text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  IF octet_length(words) = length(words) THEN
    RETURN regexp_replace(lower(words COLLATE "C"), '[^a-z0-9 ]+', ' ', 'g');
  END IF;
  words := lower(normalize(translate(words, '™®©', '   '), NFKD) COLLATE "und-x-icu");
  -- Accents, Hebrew and Arabic vowel marks, the Arabic tatweel, and invisible characters.
  words := regexp_replace(words, '[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u0640\u061c\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]', '', 'g');
  words := translate(words, 'ıøłđςٱىیةک٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹', 'ioldσاييهك01234567890123456789');
  words := replace(replace(replace(normalize(words, NFC), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe');
  -- The range holds the scripts of India and South-East Asia, whose vowel signs are parts of words.
  words := regexp_replace(words COLLATE "und-x-icu", '[^[:alnum:]\u0900-\u0963\u0966-\u109f\u1780-\u17d3]+', ' ', 'g');
  -- The Arabic article, alone or behind a one-letter particle.
  words := regexp_replace(words, '(^| )(?:[وبكف]?ال|لل)(?=[^ ]{2})', '\1', 'g');
  -- Scripts that put no spaces between words are matched by character.
  RETURN regexp_replace(words, '[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]', ' \& ', 'g');
END $$;

-- The ways to write the same text: "Wi-Fi" is "wi fi" and "wifi"; "Müller" is "muller" and "mueller".
CREATE FUNCTION search_spellings(words text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  joined text := regexp_replace(words, '[-‐‑''’‘`´ʼ]|\.(?=\w)', '', 'g');
  german text := words;
BEGIN
  IF octet_length(words) <> length(words) THEN
    german := regexp_replace(normalize(words, NFD), '([aouAOU])\u0308', '\1e', 'g');
  END IF;
  RETURN ARRAY[search_fold(words)]
    || CASE WHEN joined <> words THEN ARRAY[search_fold(joined)] END
    || CASE WHEN german <> words THEN ARRAY[search_fold(german)] END;
END $$;

CREATE FUNCTION search_words(words text) RETURNS tsvector LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  folded text := array_to_string(search_spellings(words), ' ');
BEGIN
  RETURN strip(to_tsvector('stemmed', folded) || to_tsvector('simple', folded));
END $$;

-- Every word of some spelling. With `prefixes`, the start of a word will do, from its second letter.
-- Folded text holds no operators, so nothing that a user types is syntax. Null if it has no words.
CREATE FUNCTION search_query(words text, prefixes boolean) RETURNS tsquery LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  spelling text;
  word     text;
  term     tsquery;
  prefix   tsquery;
  terms    tsquery;
  either   tsquery;
BEGIN
  FOREACH spelling IN ARRAY search_spellings(words) LOOP
    terms := NULL;
    FOREACH word IN ARRAY string_to_array(spelling, ' ') LOOP
      CONTINUE WHEN word = '';
      term := plainto_tsquery('stemmed', word);
      IF prefixes AND length(word) > 1 THEN
        prefix := to_tsquery('simple', quote_literal(word) || ':*');
        term := CASE WHEN term::text = quote_literal(word) THEN prefix ELSE term || prefix END;
      END IF;
      terms := coalesce(terms && term, term);
    END LOOP;
    either := coalesce(either || terms, either, terms);
  END LOOP;
  RETURN either;
END $$;

-- Apart from products, so that a price edit does not rewrite it.
CREATE TABLE product_search (
  id          integer PRIMARY KEY REFERENCES products ON UPDATE CASCADE ON DELETE CASCADE,
  name_length integer  NOT NULL,
  name_words  tsvector NOT NULL,
  all_words   tsvector NOT NULL
);
CREATE INDEX ON product_search (name_length, id);
CREATE INDEX ON product_search USING gin (name_words) WITH (gin_pending_list_limit = 256);
CREATE INDEX ON product_search USING gin (all_words) WITH (gin_pending_list_limit = 256);

CREATE VIEW product_search_source AS
  SELECT p.id, length(p.name) AS name_length, search_words(p.name) AS name_words,
         search_words(concat_ws(' ', p.name, b.name, p.description)) AS all_words, p.brand_id
  FROM products p JOIN brands b ON b.id = p.brand_id;

CREATE FUNCTION index_products() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF TG_TABLE_NAME = 'brands' THEN
    UPDATE product_search s SET all_words = source.all_words
    FROM product_search_source source WHERE source.brand_id = NEW.id AND s.id = source.id;
  ELSE
    INSERT INTO product_search SELECT id, name_length, name_words, all_words FROM product_search_source WHERE id = NEW.id
    ON CONFLICT (id) DO UPDATE
    SET name_length = excluded.name_length, name_words = excluded.name_words, all_words = excluded.all_words;
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER index AFTER INSERT OR UPDATE OF name, description, brand_id ON products FOR EACH ROW EXECUTE FUNCTION index_products();
CREATE TRIGGER index AFTER UPDATE OF name ON brands FOR EACH ROW EXECUTE FUNCTION index_products();

-- The next `most` matches after the place `after`, shortest name first.
CREATE FUNCTION search_tier(in_name tsquery, anywhere tsquery, not_in_name tsquery, after integer[], most integer)
RETURNS integer[] LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
DECLARE
  ids integer[];
BEGIN
  -- A very common word fills the page from the next few products in rank order, however deep the page is.
  ids := ARRAY(
    SELECT id FROM (SELECT * FROM product_search WHERE (name_length, id) > (after[2], after[3])
                    ORDER BY name_length, id LIMIT 8 * most) next
    WHERE (name_words @@ in_name OR all_words @@ anywhere) AND (name_words @@ not_in_name) IS NOT TRUE
    ORDER BY name_length, id LIMIT most);
  IF cardinality(ids) = most THEN RETURN ids; END IF;

  -- Any other has few enough matches to take them all from the word indexes and sort them.
  RETURN ARRAY(
    SELECT id FROM (SELECT id, name_length FROM product_search
                    WHERE (name_words @@ in_name OR all_words @@ anywhere) AND (name_words @@ not_in_name) IS NOT TRUE
                    OFFSET 0) matches
    WHERE (name_length, id) > (after[2], after[3]) ORDER BY name_length, id LIMIT most);
END $$;

-- Rank: whole words in the name (tier 1), then every other match (tier 2). A place is [tier, name's length, id].
CREATE FUNCTION search_products(words text, after integer[], most integer)
RETURNS TABLE (place integer[], id integer, name text, "priceCents" integer) LANGUAGE plpgsql STABLE AS $$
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
  RETURN QUERY SELECT ARRAY[CASE WHEN p.id = ANY (first) THEN 1 ELSE 2 END, length(p.name), p.id], p.id, p.name, p.price_cents
  FROM products p WHERE p.id = ANY (first || second) ORDER BY 1;
END $$;
