-- Among dead rows: some were updated twice, and the others deleted and inserted again.
CREATE TABLE {table} ({columns});
INSERT INTO {table} SELECT * FROM {source};
UPDATE {table} SET id = -id;
INSERT INTO {table} SELECT * FROM {source} WHERE id % 2 = 0;
DELETE FROM {table} WHERE id < 0 AND id % 2 = 0;
UPDATE {table} SET id = -id WHERE id < 0;
