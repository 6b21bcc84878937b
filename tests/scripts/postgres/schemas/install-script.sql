CREATE EXTENSION IF NOT EXISTS citext WITH VERSION '1.6' CASCADE;
CREATE DOMAIN email AS citext CHECK (VALUE OPERATOR(public.~) '@');
ALTER DOMAIN email ADD CONSTRAINT short CHECK (length(VALUE) < 9) NOT VALID;
CREATE TYPE spec AS (a int, b int);
ALTER TYPE spec ADD ATTRIBUTE c text, DROP ATTRIBUTE b;
ALTER TYPE spec ALTER ATTRIBUTE a TYPE bigint;
CREATE TABLE users (
    id bigint GENERATED ALWAYS AS IDENTITY (CACHE 10) PRIMARY KEY,
    mail email,
    flags bit(2) DEFAULT B'01' NOT NULL,
    twice bigint GENERATED ALWAYS AS (id * 2) VIRTUAL,
    pause interval day to second(0) DEFAULT '1.4 s',
    born date DEFAULT ('now'::text)::date
) WITH (OIDS = FALSE) TABLESPACE pg_default;
CREATE TABLE odd (doc text CHECK (doc IS JSON), n int DEFAULT 1);
SELECT 7 AS n INTO made;

A: INSERT INTO users (mail) VALUES ('a@b') RETURNING id, flags, twice, pause, born = current_date;
B: INSERT INTO users (mail) VALUES ('b@b') RETURNING id;
A: INSERT INTO users (mail) VALUES ('c@b') RETURNING id;
A: INSERT INTO users (mail) VALUES ('nobody');
A: INSERT INTO users (mail) VALUES ('somebody@b');
A: SELECT last_value FROM users_id_seq;
A: SELECT setval('users_id_seq', 50), nextval('users_id_seq');
A: SELECT (ROW(1, 'x')::spec).*, n FROM made;
A: SELECT * FROM odd FOR UPDATE;
A: SELECT regexp_split_to_array('a, b,,c', ', ?'), regexp_split_to_array('ab', ''), regexp_substr('abc', 'b.'), regexp_count('aXa', 'a');
