-- Search. The stored text and the query go through the same folding, so they meet however either was typed.

CREATE TEXT SEARCH DICTIONARY stem_english (TEMPLATE = snowball, LANGUAGE = english);  -- with no stop words
CREATE TEXT SEARCH CONFIGURATION stemmed (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION stemmed ALTER MAPPING FOR asciiword WITH stem_english;

-- Lower-case words with single spaces between them, and no accents or punctuation.
CREATE FUNCTION search_fold(words text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  IF octet_length(words) = length(words) THEN
    RETURN regexp_replace(lower(words COLLATE "C"), '[^a-z0-9]+', ' ', 'g');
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
  terms    tsquery;
  either   tsquery;
BEGIN
  FOREACH spelling IN ARRAY search_spellings(words) LOOP
    terms := NULL;
    FOREACH word IN ARRAY string_to_array(spelling, ' ') LOOP
      CONTINUE WHEN word = '';
      term := plainto_tsquery('stemmed', word);
      IF prefixes AND length(word) > 1 THEN term := term || to_tsquery('simple', quote_literal(word) || ':*'); END IF;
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

-- Rank: whole words in the name (tier 1), then everything else (tier 2); within a tier, the shortest name first.
-- That order is also an index, so a very common word or a deep page costs no more than a rare one.
-- Planning for each query lets Postgres choose between that index and the word index.
CREATE FUNCTION search_products(words text, after integer[], most integer)
RETURNS TABLE (place integer[], id integer, name text, "priceCents" integer)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  exact tsquery := search_query(words, false);
  loose tsquery;
  found_count integer := 0;
BEGIN
  IF after[1] = 1 THEN
    RETURN QUERY SELECT ARRAY[1, s.name_length, s.id], p.id, p.name, p.price_cents FROM (
      SELECT s.id, s.name_length FROM product_search s
      WHERE name_words @@ exact AND (name_length, s.id) > (after[2], after[3])
      ORDER BY name_length, s.id LIMIT most) s JOIN products p USING (id) ORDER BY 1;
    GET DIAGNOSTICS found_count = ROW_COUNT;
    after := '{2,0,0}';
  END IF;
  IF found_count < most THEN
    loose := search_query(words, true);
    RETURN QUERY SELECT ARRAY[2, s.name_length, s.id], p.id, p.name, p.price_cents FROM (
      SELECT s.id, s.name_length FROM product_search s
      WHERE all_words @@ loose AND NOT name_words @@ exact AND (name_length, s.id) > (after[2], after[3])
      ORDER BY name_length, s.id LIMIT most - found_count) s JOIN products p USING (id) ORDER BY 1;
  END IF;
END $$;
