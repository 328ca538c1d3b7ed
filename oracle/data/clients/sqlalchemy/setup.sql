CREATE SCHEMA test_schema;
CREATE SCHEMA test_schema_2;
CREATE EXTENSION btree_gist;
