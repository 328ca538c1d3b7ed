-- What pg_dump must carry, besides the gate schema.
CREATE SCHEMA "odd schema";
CREATE TABLE "odd schema"."select" ("a ""b""" text COLLATE "C", n numeric, f float8, b bit varying(8), m money, p point, x tsvector);
INSERT INTO "odd schema"."select" VALUES
    (E'line\nbreak', 'NaN', '-Infinity', B'101', 12.5, '(1,2.5)', 'cat:1 dog:2A'),
    ('\.', 1e-20, 1.0000000000000002, '', NULL, NULL, ''),
    ('', NULL, '-0', NULL, -1, '(0,0)', NULL);
CREATE TABLE parent (id int PRIMARY KEY, note text DEFAULT 'none') WITH (fillfactor = 70);
CREATE TABLE child (extra int CHECK (extra > 0) NO INHERIT) INHERITS (parent);
ALTER TABLE parent ALTER note SET STORAGE EXTERNAL, ALTER id SET STATISTICS 50;
ALTER TABLE child ADD CONSTRAINT small CHECK (extra < 100) NOT VALID;
INSERT INTO parent VALUES (1, DEFAULT);
INSERT INTO child VALUES (2, 'two', 7);
CREATE UNLOGGED TABLE booking (during int4range, EXCLUDE USING gist (during WITH &&));
CREATE TABLE hashed (k int, v text) PARTITION BY HASH (k);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE INDEX ON hashed (v);
CREATE TYPE span AS RANGE (subtype = float8);
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric, initcond = '1');
CREATE OPERATOR ~~~ (leftarg = int, rightarg = numeric, function = gate.fine);
CREATE PROCEDURE restock(INOUT n int) LANGUAGE plpgsql AS $$BEGIN n := n + 1; END$$;
CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT n * 2; END;
CREATE VIEW recent WITH (security_barrier) AS SELECT id, note FROM parent WHERE id > 1 WITH CHECK OPTION;
CREATE RULE keep AS ON DELETE TO child DO INSTEAD NOTHING;
CREATE STATISTICS paired (dependencies) ON id, note FROM parent;
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
CREATE POLICY small_ids ON parent FOR SELECT USING (id < 10);
ALTER DEFAULT PRIVILEGES IN SCHEMA "odd schema" GRANT SELECT ON TABLES TO PUBLIC;
GRANT UPDATE (note) ON parent TO PUBLIC;
CREATE TEXT SEARCH CONFIGURATION plain (COPY = simple);
SELECT setval('gate.ticket', 200);
