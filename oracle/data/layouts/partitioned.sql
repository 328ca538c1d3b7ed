-- By a column that queries filter and join on, so that partitions are pruned.
CREATE TABLE {table} ({columns}) PARTITION BY RANGE (c0);
CREATE TABLE {table}_low PARTITION OF {table} FOR VALUES FROM (MINVALUE) TO (1);
CREATE TABLE {table}_rest PARTITION OF {table} DEFAULT;
INSERT INTO {table} SELECT * FROM {source};
ANALYZE {table};
