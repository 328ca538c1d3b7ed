-- The gate schema: one of each thing that a client is asked to describe.
CREATE SCHEMA gate;
COMMENT ON SCHEMA gate IS 'A small lending library';
CREATE TYPE gate.condition AS ENUM ('new', 'worn', 'lost');
CREATE TYPE gate.address AS (street text, postcode varchar(10));
CREATE DOMAIN gate.isbn AS char(13) CONSTRAINT isbn_digits CHECK (VALUE ~ '^[0-9]{13}$');
CREATE SEQUENCE gate.ticket START 100 INCREMENT 5;

CREATE TABLE gate.member (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name varchar(80) NOT NULL,
    email text UNIQUE,
    home gate.address,
    joined date NOT NULL DEFAULT CURRENT_DATE,
    balance numeric(8, 2) DEFAULT 0 CONSTRAINT no_debt CHECK (balance >= 0),
    active boolean DEFAULT true,
    card uuid
);
COMMENT ON TABLE gate.member IS 'People who borrow';
COMMENT ON COLUMN gate.member.name IS 'As on the card, Zoë''s too';

CREATE TABLE gate.book (
    id bigserial PRIMARY KEY,
    isbn gate.isbn NOT NULL,
    title text NOT NULL,
    sort_title text GENERATED ALWAYS AS (lower(title)) STORED,
    condition gate.condition NOT NULL DEFAULT 'new',
    tags text[],
    details jsonb,
    cover bytea,
    weight real,
    "Shelf Mark" smallint
);
CREATE INDEX book_title ON gate.book (upper(title) DESC);
CREATE INDEX book_tags ON gate.book USING gin (tags);
CREATE UNIQUE INDEX book_isbn ON gate.book (isbn) INCLUDE (title) WHERE condition <> 'lost';

CREATE TABLE gate.loan (
    book bigint REFERENCES gate.book ON DELETE CASCADE,
    member integer NOT NULL REFERENCES gate.member DEFERRABLE INITIALLY DEFERRED,
    taken timestamptz(3),
    term interval DEFAULT '14 days',
    fine double precision,
    PRIMARY KEY (book, taken)
);

CREATE TABLE gate.visit (day date NOT NULL, at time, host inet, stay tsrange) PARTITION BY RANGE (day);
CREATE TABLE gate.visit_2024 PARTITION OF gate.visit FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');

CREATE VIEW gate.borrowed AS
    SELECT m.name, b.title, l.taken + l.term AS due
    FROM gate.loan l JOIN gate.member m ON m.id = l.member JOIN gate.book b ON b.id = l.book;
CREATE MATERIALIZED VIEW gate.stock AS SELECT condition, count(*) AS books FROM gate.book GROUP BY 1;

CREATE FUNCTION gate.fine(days integer, rate numeric DEFAULT 0.25) RETURNS numeric
    LANGUAGE sql IMMUTABLE AS 'SELECT days * rate';
CREATE FUNCTION gate.tidy() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN NEW.name := btrim(NEW.name); RETURN NEW; END$$;
CREATE TRIGGER tidy BEFORE INSERT OR UPDATE ON gate.member FOR EACH ROW EXECUTE FUNCTION gate.tidy();
GRANT SELECT ON gate.book TO PUBLIC;

INSERT INTO gate.member (name, email, home, joined, card) VALUES
    (' Zoë ', 'zoe@example.org', ('1 Mill Lane', 'AB1 2CD'), '2023-05-01', '0b9c2a44-1111-4222-8333-444455556666'),
    ('Ken', NULL, NULL, '2024-02-29', NULL);
INSERT INTO gate.book (isbn, title, condition, tags, details, cover, weight, "Shelf Mark") VALUES
    ('9780000000002', 'On Rivers', 'worn', '{water,"long reads"}', '{"pages": 412}', '\x00ff', 0.75, 3),
    ('9780000000019', E'Tabs\tand \\ slashes', 'new', '{}', 'null', '', NULL, NULL);
INSERT INTO gate.loan VALUES (1, 1, '2024-03-01 10:00:00.125+00', DEFAULT, 0.5);
INSERT INTO gate.visit VALUES ('2024-03-01', '09:30', '192.0.2.1/24', '[2024-03-01 09:30,2024-03-01 11:00)');
