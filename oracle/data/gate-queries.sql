SELECT table_name::text, table_type::text FROM information_schema.tables WHERE table_schema = 'gate' ORDER BY 1
SELECT c.relname::text, a.attname::text, format_type(a.atttypid, a.atttypmod), a.attnotnull, pg_get_expr(d.adbin, d.adrelid), col_description(c.oid, a.attnum) FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (c.oid, a.attnum) WHERE c.relnamespace = 'gate'::regnamespace AND c.relkind IN ('r', 'p', 'v', 'm') AND a.attnum > 0 ORDER BY 1, a.attnum
SELECT t.typname::text, t.typtype::text, ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) FROM pg_type t WHERE t.typnamespace = 'gate'::regnamespace ORDER BY 1
SELECT indexname::text, indexdef FROM pg_indexes WHERE schemaname = 'gate' ORDER BY 1
SELECT conname::text, contype::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'gate'::regnamespace ORDER BY 1, 3
SELECT * FROM gate.member ORDER BY id
SELECT * FROM gate.book ORDER BY id
SELECT * FROM gate.loan
SELECT * FROM gate.visit
SELECT * FROM gate.borrowed
