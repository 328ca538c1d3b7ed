-- The indexes come first, so that the planner does not learn how small the table is, and uses them.
CREATE TABLE {table} ({columns});
CREATE INDEX {table}_id ON {table} (id);
CREATE INDEX {table}_c0 ON {table} (c0);
CREATE INDEX {table}_c1 ON {table} (c1);
CREATE INDEX {table}_c2 ON {table} (c2);
CREATE INDEX {table}_c3 ON {table} (c3);
CREATE INDEX {table}_c4 ON {table} (c4);
INSERT INTO {table} SELECT * FROM {source};
