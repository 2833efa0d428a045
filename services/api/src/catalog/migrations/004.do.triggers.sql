-- Whatever a page shows raises its version, whoever changes it.

CALL shown_on_page('products', 'id');
CALL shown_on_page('variants', 'product_id');
CALL shown_on_page('images', 'product_id');
CALL shown_on_page('stock', 'product_id');
CALL shown_on_page('reviews', 'product_id');
CALL shown_on_page('related_products', 'product_id');

-- Changes that reach other pages, or that change which pages are reached.

CREATE TRIGGER reach BEFORE INSERT OR UPDATE OF id, name, brand_id, category_id OR DELETE ON products EXECUTE FUNCTION take_reach_lock();
CREATE TRIGGER reach BEFORE UPDATE ON brands EXECUTE FUNCTION take_reach_lock();
CREATE TRIGGER reach BEFORE UPDATE ON categories EXECUTE FUNCTION take_reach_lock();
CREATE TRIGGER reach BEFORE INSERT OR UPDATE OR DELETE ON related_products EXECUTE FUNCTION take_reach_lock();

CREATE FUNCTION touch_pages_listing_product() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM touch_page(product_id) FROM related_products WHERE related_id = NEW.id ORDER BY product_id;
  RETURN NULL;
END $$;
CREATE TRIGGER touch_listings AFTER UPDATE OF name ON products FOR EACH ROW WHEN (OLD.name <> NEW.name)
  EXECUTE FUNCTION touch_pages_listing_product();

CREATE FUNCTION touch_pages_of_brand() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM touch_page(id) FROM products WHERE brand_id = NEW.id ORDER BY id;
  RETURN NULL;
END $$;
CREATE TRIGGER touch AFTER UPDATE ON brands FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.*)
  EXECUTE FUNCTION touch_pages_of_brand();

CREATE FUNCTION touch_pages_under_category() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM touch_page(id) FROM products WHERE category_id IN (
    WITH RECURSIVE under AS (SELECT NEW.id UNION SELECT c.id FROM categories c JOIN under ON c.parent_id = under.id)
    SELECT id FROM under) ORDER BY id;
  RETURN NULL;
END $$;
CREATE TRIGGER touch AFTER UPDATE ON categories FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.*)
  EXECUTE FUNCTION touch_pages_under_category();
