-- Whether an Arabic word's first letters are the article cannot be told without a dictionary: the "al" of "al-qahwa" is,
-- and that of "alwan" (colours) or "balun" (balloon) is not. So a word is stored and sought both whole and without them.

-- Lower-case words with spaces between them, and no accents or punctuation. An alef keeps its hamza, for search_forms.
CREATE OR REPLACE FUNCTION search_fold(words text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  IF octet_length(words) = length(words) THEN
    RETURN regexp_replace(lower(words COLLATE "C"), '[^a-z0-9 ]+', ' ', 'g');
  END IF;
  words := lower(normalize(translate(words, '™®©', '   '), NFKD) COLLATE "und-x-icu");
  -- Accents, Hebrew and Arabic vowel marks, the Arabic tatweel, and invisible characters.
  words := regexp_replace(words, '[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0610-\u061a\u064b-\u0652\u0656-\u065f\u0670\u0640\u061c\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]', '', 'g');
  words := translate(words, 'ıøłđςٱىیةک٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹', 'ioldσاييهك01234567890123456789');
  words := regexp_replace(words, '(\u0627[\u0653-\u0655])|[\u0653-\u0655]', '\1', 'g');
  words := replace(replace(replace(normalize(words, NFC), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe');
  -- The range holds the scripts of India and South-East Asia, whose vowel signs are parts of words.
  words := regexp_replace(words COLLATE "und-x-icu", '[^[:alnum:]\u0900-\u0963\u0966-\u109f\u1780-\u17d3]+', ' ', 'g');
  -- Scripts that put no spaces between words are matched by character.
  RETURN regexp_replace(words, '[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]', ' \& ', 'g');
END $$;

-- Folded text, once for each way to read the start of its Arabic words. Two words match if they share a form.
CREATE FUNCTION search_forms(folded text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
  IF strpos(folded, 'ل') = 0 AND folded !~ '[أإآ]' THEN RETURN ARRAY[folded]; END IF;
  RETURN ARRAY(SELECT DISTINCT translate(form, 'أإآ', 'ااا') FROM unnest(ARRAY[
    folded,
    -- Without the article and the particles before it. An alef with a hamza is never the article's.
    regexp_replace(folded, '(^| )[وف]?(?:[بك]?ال|لل)(?=[^ ]{2})', '\1', 'g'),
    -- Without particles, before a word whose own first letters are alef and lam.
    regexp_replace(folded, '(^| )(?:[وف]?[بكل]|[وف])(?=[اأإآ]ل[^ ]{2})', '\1', 'g'),
    -- Three lams in a row are written as two, so the second may be the word's own.
    regexp_replace(folded, '(^| )[وف]?ل(?=ل[^ ]{2})', '\1', 'g')
  ]) form);
END $$;

CREATE OR REPLACE FUNCTION search_words(words text) RETURNS tsvector LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  folded text := array_to_string(search_forms(array_to_string(search_spellings(words), ' ')), ' ');
BEGIN
  RETURN strip(to_tsvector('stemmed', folded) || to_tsvector('simple', folded));
END $$;

-- Some form of every word of some spelling. With `prefixes`, the start of a word will do, from its second letter.
-- Folded text holds no operators, so nothing that a user types is syntax. Null if it has no words.
CREATE OR REPLACE FUNCTION search_query(words text, prefixes boolean) RETURNS tsquery LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  spelling text;
  word     text;
  form     text;
  term     tsquery;
  prefix   tsquery;
  forms    tsquery;
  terms    tsquery;
  either   tsquery;
BEGIN
  FOREACH spelling IN ARRAY search_spellings(words) LOOP
    terms := NULL;
    FOREACH word IN ARRAY string_to_array(spelling, ' ') LOOP
      CONTINUE WHEN word = '';
      forms := NULL;
      FOREACH form IN ARRAY search_forms(word) LOOP
        term := plainto_tsquery('stemmed', form);
        IF prefixes AND length(form) > 1 THEN
          prefix := to_tsquery('simple', quote_literal(form) || ':*');
          term := CASE WHEN term::text = quote_literal(form) THEN prefix ELSE term || prefix END;
        END IF;
        forms := coalesce(forms || term, term);
      END LOOP;
      terms := coalesce(terms && forms, forms);
    END LOOP;
    either := coalesce(either || terms, either, terms);
  END LOOP;
  RETURN either;
END $$;

-- Text in ASCII is indexed as it was.
UPDATE product_search s SET name_words = source.name_words, all_words = source.all_words
FROM product_search_source source
WHERE s.id = source.id AND source.id IN (
  SELECT p.id FROM products p JOIN brands b ON b.id = p.brand_id
  WHERE concat(p.name, b.name, p.description) ~ '[^\u0001-\u007f]');
