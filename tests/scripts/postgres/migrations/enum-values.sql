-- A new value may not be used until it is committed. Neither adding nor renaming one waits for a table's users.
CREATE TYPE mood AS ENUM ('calm', 'glad');
CREATE TYPE sea AS ENUM ('calm', 'rough');
CREATE TYPE pair AS (m mood, n int);
CREATE TABLE t (id int PRIMARY KEY, m mood DEFAULT 'calm', s sea DEFAULT 'calm', note text DEFAULT 'calm',
    CHECK (m <> 'calm' OR s IN ('calm') OR note = 'calm'));
CREATE UNIQUE INDEX one_calm ON t (note) WHERE m = 'calm';
CREATE INDEX ON t (m);
CREATE VIEW moods AS SELECT id, m FROM t;
CREATE TABLE split (m mood) PARTITION BY LIST (m);
CREATE TABLE split_calm PARTITION OF split FOR VALUES IN ('calm');
INSERT INTO t (id, m) VALUES (1, 'calm'), (2, 'glad');

B: PREPARE put AS INSERT INTO t (id, m) VALUES ($1, $2) RETURNING m;
A: BEGIN; ALTER TYPE mood ADD VALUE 'loud' BEFORE 'glad';
B: EXECUTE put(3, 'glad'); EXECUTE put(4, 'loud');
A: SELECT id FROM t WHERE m = 'glad' ORDER BY id; SELECT enum_first(NULL::mood), enum_last(NULL::mood);
A: SAVEPOINT s; INSERT INTO t (id, m) VALUES (4, 'loud'); ROLLBACK TO s;
A: SELECT enum_range(NULL::mood); ROLLBACK TO s;
A: ALTER TABLE t ALTER m SET DEFAULT 'loud'; ROLLBACK;
B: SELECT id FROM t WHERE m = 'glad' ORDER BY id; SELECT enum_range(NULL::mood);
A: BEGIN; ALTER TYPE mood ADD VALUE 'loud' BEFORE 'glad'; ALTER TYPE mood ADD VALUE 'low' BEFORE 'calm'; COMMIT;
B: EXECUTE put(4, 'loud'); SELECT * FROM moods WHERE m >= 'loud' ORDER BY m, id;
B: CREATE TABLE split_loud PARTITION OF split FOR VALUES IN ('loud'); SELECT ROW('low', 1)::pair;
A: BEGIN; CREATE TYPE fresh AS ENUM ('a'); ALTER TYPE fresh ADD VALUE 'b'; SELECT 'b'::fresh; COMMIT;

B: BEGIN; UPDATE t SET id = 10 WHERE id = 1;
A: BEGIN; ALTER TYPE mood RENAME VALUE 'calm' TO 'still'; SELECT * FROM t ORDER BY id;
B: SELECT m FROM t WHERE id = 10;
A: COMMIT;
B: COMMIT; SELECT * FROM t ORDER BY id;
B: INSERT INTO t (id) VALUES (5);
B: INSERT INTO t (id, s, note) VALUES (5, 'rough', 'other');
B: INSERT INTO t (id, note) VALUES (5, 'other') RETURNING *;
B: INSERT INTO split VALUES ('still') RETURNING tableoid::regclass; INSERT INTO split VALUES ('low');
B: INSERT INTO split_calm VALUES ('low');
B: SELECT m::text, m || '!', concat(m), format('%s %L', m, m), to_jsonb(m), ARRAY[m], t, quote_literal(m) FROM t WHERE id = 5;
B: SELECT min(m), max(m), array_to_string(array_agg(m ORDER BY m), ' '), jsonb_object_agg(m, 1) FROM t;
A: ALTER TYPE mood RENAME VALUE 'calm' TO 'quiet';
A: ALTER TYPE mood RENAME VALUE 'still' TO 'glad';
A: ALTER TYPE mood ADD VALUE 'calm'; SELECT enum_range(NULL::mood);
