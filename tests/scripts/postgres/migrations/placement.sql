-- SET UNLOGGED and SET LOGGED rewrite a table. SET SCHEMA only renames it, with all that belongs to it.
CREATE TABLE parent (id serial PRIMARY KEY);
CREATE TABLE child (id serial PRIMARY KEY, parent int REFERENCES parent);
CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY);
CREATE TABLE split (n int) PARTITION BY LIST (n);
CREATE VIEW children AS SELECT * FROM child;
CREATE SCHEMA old;
CREATE TABLE old.scratch ();
INSERT INTO parent DEFAULT VALUES;
INSERT INTO child (parent) VALUES (1);

A: ALTER TABLE parent SET UNLOGGED; ALTER TABLE split SET UNLOGGED;
A: ALTER TABLE child ADD FOREIGN KEY (parent) REFERENCES scratch;
A: CREATE TEMP TABLE mine (); ALTER TABLE mine SET LOGGED;
B: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;
A: BEGIN; ALTER TABLE child SET UNLOGGED;
C: SELECT nextval('child_id_seq');
A: COMMIT;
B: SELECT * FROM child; COMMIT;
B: BEGIN; LOCK child;
A: ALTER TABLE parent SET UNLOGGED;
B: COMMIT;
A: ALTER TABLE child SET LOGGED;
A: ALTER TABLE child SET TABLESPACE pg_default;

A: ALTER TABLE child SET SCHEMA missing; ALTER TABLE scratch SET SCHEMA old; ALTER TABLE child SET SCHEMA public;
A: ALTER SEQUENCE child_id_seq SET SCHEMA old; ALTER TABLE child_pkey SET SCHEMA old;
A: BEGIN; ALTER TABLE child SET SCHEMA old;
B: SELECT * FROM child;
C: SELECT nextval('child_id_seq');
A: COMMIT;
A: INSERT INTO old.child (parent) VALUES (1) RETURNING id; INSERT INTO old.child (parent) VALUES (2);
A: SELECT 'old.child_pkey'::regclass, 'old.child_id_seq'::regclass; ALTER VIEW children SET SCHEMA old;
A: SELECT * FROM old.children;
