-- The switches that have been set on top of the environment's defaults. Every instance follows this one row.
CREATE TABLE switches (
  revision     bigint NOT NULL DEFAULT 0,
  overrides    jsonb  NOT NULL DEFAULT '{}',
  unsafe_until timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO switches DEFAULT VALUES;
