-- The generated catalogue. Every choice is a hash of the product's id, so one size always gives the same data.
-- Low ids are the popular products: the loads ask for them most, and they have the most reviews.

CREATE FUNCTION pg_temp.roll(id bigint, salt integer, sides integer) RETURNS integer LANGUAGE sql IMMUTABLE
  RETURN (hashint8extended(id, salt) & 2147483647) % sides;
CREATE FUNCTION pg_temp.pick(id bigint, salt integer, choices text[]) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN choices[1 + pg_temp.roll(id, salt, cardinality(choices))];

-- Row-by-row triggers and key checks would take most of the time. Both are back before this transaction ends.
CREATE TEMP TABLE foreign_keys ON COMMIT DROP AS
  SELECT conrelid::regclass AS owner, conname AS name, pg_get_constraintdef(oid) AS definition FROM pg_constraint
  WHERE contype = 'f' AND confrelid IN ('products'::regclass, 'brands'::regclass, 'categories'::regclass);
CREATE TEMP TABLE row_triggers ON COMMIT DROP AS
  SELECT tgrelid::regclass AS owner, tgname AS name, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END AS mode FROM pg_trigger
  WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgrelid = ANY (
    '{products,variants,images,stock,reviews,review_counts,related_products,product_search}'::regclass[]);
CREATE TEMP TABLE word_indexes ON COMMIT DROP AS
  SELECT indexrelid::regclass::text AS name, pg_get_indexdef(indexrelid) AS definition FROM pg_index
  WHERE indrelid = 'product_search'::regclass AND NOT indisprimary;
DO $$
DECLARE
  item record;
BEGIN
  FOR item IN SELECT * FROM foreign_keys LOOP
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', item.owner, item.name);
  END LOOP;
  FOR item IN SELECT * FROM row_triggers LOOP
    EXECUTE format('ALTER TABLE %s DISABLE TRIGGER %I', item.owner, item.name);
  END LOOP;
  FOR item IN SELECT * FROM word_indexes LOOP EXECUTE 'DROP INDEX ' || item.name; END LOOP;
END $$;

INSERT INTO brands (name)
SELECT head || tail
FROM unnest('{Alder,Birch,Cedar,Dun,Elm,Fern,Glen,Hazel,Iron,Juniper,Kirk,Lark,Moss,North,Oak,Pine,Raven,Stone,Thorn,Wren}'::text[]) head,
     unnest('{wood,field,ridge,dale,mark,haven,ford," & Sons"," Works"," Supply"}'::text[]) tail
ORDER BY 1;

CREATE TEMP TABLE shelves ON COMMIT DROP AS
SELECT row_number() OVER () - 1 AS n, department, shelf, nouns::text[], kinds::text[], sizes::text[] FROM (VALUES
  ('Clothing', 'Men''s Shoes', '{"Men''s Running Shoes","Men''s Walking Boots",Loafers,Sneakers}', '{Leather,Suede,Canvas,Waterproof,Knit}', '{41,42,43,44}'),
  ('Clothing', 'Women''s Shoes', '{"Women''s Trail Shoes","Ankle Boots",Sandals,Slippers}', '{Leather,Suede,Canvas,Waterproof,Knit}', '{37,38,39,40}'),
  ('Clothing', 'Outerwear', '{Jacket,Parka,Raincoat,Vest}', '{Down,Fleece,Waxed,Softshell,Quilted}', '{S,M,L,XL}'),
  ('Clothing', 'Tops', '{Sweater,T-Shirt,Hoodie,Cardigan}', '{Merino,Cotton,Linen,Cashmere,Ribbed}', '{S,M,L,XL}'),
  ('Kitchen', 'Coffee & Tea', '{Kettle,"Coffee Grinder",Teapot,"Espresso Maker"}', '{Steel,Copper,Glass,Ceramic,Electric}', '{Small,Medium,Large,Family}'),
  ('Kitchen', 'Cookware', '{Skillet,Saucepan,Wok,Casserole}', '{"Cast Iron",Enamel,Steel,Copper,Nonstick}', '{"20 cm","24 cm","28 cm","32 cm"}'),
  ('Electronics', 'Audio', '{Headphones,Speaker,Earbuds,Turntable}', '{Wireless,Studio,Portable,Bluetooth,Compact}', '{Standard,Plus,Pro,Max}'),
  ('Electronics', 'Computing', '{"27\" Screen",Keyboard,Mouse,Webcam}', '{Ergonomic,Gaming,Slim,Office,Compact}', '{Standard,Plus,Pro,Max}'),
  ('Home', 'Furniture', '{Desk,Armchair,Bookshelf,Stool}', '{Oak,Walnut,Bamboo,Rattan,Folding}', '{Small,Medium,Large,Wide}'),
  ('Home', 'Lighting', '{"Desk Lamp",Pendant,Lantern,"Floor Lamp"}', '{Brass,Paper,Dimmable,Glass,Solar}', '{Small,Medium,Large,Tall}'),
  ('Outdoors', 'Camping', '{Tent,"Sleeping Bag",Stove,Hammock}', '{Ultralight,Winter,Trekking,Family,Compact}', '{Solo,Duo,Trio,Group}'),
  ('Outdoors', 'Bags', '{Backpack,Duffel,Pannier,Satchel}', '{Canvas,Waterproof,Recycled,Leather,Ultralight}', '{"15 l","25 l","40 l","60 l"}')
) AS shelf (department, shelf, nouns, kinds, sizes);

INSERT INTO categories (parent_id, name) SELECT DISTINCT 1, department FROM shelves ORDER BY 2;
INSERT INTO categories (parent_id, name) SELECT c.id, shelf FROM shelves JOIN categories c ON c.name = department ORDER BY n;

-- Products take the shelves in turn, so ids 12 apart share a shelf.
INSERT INTO products (id, brand_id, category_id, price_cents, name, description)
SELECT i, 2 + pg_temp.roll(i, 1, 200), c.id, 999 + 100 * pg_temp.roll(i, 2, 240),
  concat_ws(' ',
    pg_temp.pick(i, 3, '{Aurora,Basalt,Breeze,Canyon,Cascade,Comet,Delta,Drift,Ember,Fjord,Granite,Harbor,Horizon,Juno,Lagoon,Meadow,Mesa,Nimbus,Nomad,Oslo,Prairie,Quartz,Sahara,Sierra,Summit,Terra,Tundra,Vega,Willow,Zephyr}'),
    pg_temp.pick(i, 4, kinds), pg_temp.pick(i, 5, nouns), 100 + 10 * pg_temp.roll(i, 6, 90)),
  concat_ws(' ',
    pg_temp.pick(i, 7, '{"Made for daily use and built to be repaired.","A classic shape, redrawn with lighter materials.","Designed in a small studio and tested for a year.","Our most requested model, back with sturdier parts."}'),
    pg_temp.pick(i, 8, '{"Easy to clean and quick to put away.","The finish gets better with age.","Spare parts stay available for a decade.","Arrives in recycled packaging."}'),
    pg_temp.pick(i, 9, '{"Two year warranty.","Free returns for a month.","Ships within a day."}'))
FROM generated_catalog, generate_series(1, size) i JOIN shelves ON n = i % 12 JOIN categories c ON c.name = shelf
ORDER BY i;
SELECT setval(pg_get_serial_sequence('products', 'id'), size) FROM generated_catalog;

INSERT INTO variants
SELECT id, 'SL-' || id || '-' || v, pg_temp.pick(id, 10 + v, '{Black,Navy,Olive,Sand,Rust,Slate,Cream,Teal}'), sizes[v]
FROM products JOIN shelves ON n = id % 12, generate_series(1, 2 + pg_temp.roll(id, 10, 3)) v ORDER BY id, v;

INSERT INTO images
SELECT id, position, 'https://images.example.com/products/' || id || '/' || view || '.jpg', name || ', ' || view || ' view'
FROM products, unnest('{front,side,detail}'::text[]) WITH ORDINALITY AS image (view, position);

INSERT INTO stock SELECT id, 20 + pg_temp.roll(id, 20, 480), 0 FROM products;

INSERT INTO reviews (product_id, rating, created_at, author, body)
SELECT id, rating, timestamptz '2026-01-01 00:00Z' + (r * 300.0 / total) * interval '24 hours',
  pg_temp.pick(k, 22, '{Amira,Ben,Chloé,Dmitri,Elena,Farid,Greta,Hiro,Imani,Jürgen,Kofi,Layla,Mateo,Noor,Omar,Priya}')
    || ' ' || chr(65 + pg_temp.roll(k, 23, 26)) || '.',
  CASE WHEN rating >= 4
    THEN pg_temp.pick(k, 24, '{"Exactly as described, and it feels like it will last for years.","I bought a second one as a gift after a week with the first.","Better made than the one it replaced, at half the price."}')
    ELSE pg_temp.pick(k, 24, '{"It does the job, but it is smaller than the photos suggest.","Fine at first, though it showed wear sooner than I expected.","Not quite what I hoped for at this price."}')
  END || ' ' || pg_temp.pick(k, 25, '{"Delivery took two days and the box was undamaged.","Support answered my question within the hour.","The colour is a shade darker than on my screen.","I have used it almost every day since it arrived."}')
FROM products,
  LATERAL (SELECT pg_temp.roll(id, 21, 4) + (1500 / id ^ 0.7)::integer AS total) popularity,
  generate_series(1, total) r,
  LATERAL (SELECT id * 10000::bigint + r AS k) review,
  LATERAL (SELECT pg_temp.pick(k, 26, '{1,2,3,3,4,4,4,5,5,5,5,5}')::integer AS rating) stars;

INSERT INTO related_products
SELECT id, position, id + 12 * position FROM products, generate_series(1, 4) position, generated_catalog
WHERE id + 12 * position <= size ORDER BY 1, 2;

INSERT INTO review_counts SELECT product_id, rating, count(*) FROM reviews GROUP BY 1, 2 ORDER BY 1, 2;
INSERT INTO product_search SELECT id, name_length, name_words, all_words FROM product_search_source;
INSERT INTO search_lexicon SELECT word FROM ts_stat('SELECT all_words FROM product_search');

DO $$
DECLARE
  item record;
BEGIN
  FOR item IN SELECT * FROM word_indexes LOOP EXECUTE item.definition; END LOOP;
  FOR item IN SELECT * FROM foreign_keys LOOP
    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s', item.owner, item.name, item.definition);
  END LOOP;
  FOR item IN SELECT * FROM row_triggers LOOP
    EXECUTE format('ALTER TABLE %s ENABLE %s TRIGGER %I', item.owner, item.mode, item.name);
  END LOOP;
END $$;
