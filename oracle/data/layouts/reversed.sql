-- In the other order, with no key, index or statistics.
CREATE TABLE {table} ({columns});
INSERT INTO {table} SELECT * FROM {source} ORDER BY id DESC;
