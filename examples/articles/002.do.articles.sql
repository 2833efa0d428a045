CREATE TABLE articles (
  id    integer PRIMARY KEY CHECK (id > 0),
  title text NOT NULL
);
CALL shown_on_page('articles', 'id');
