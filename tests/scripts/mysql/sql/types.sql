CREATE TABLE things (
  id binary(3) PRIMARY KEY, flags bit(3) DEFAULT b'1', made year, took time(1), weight float, price double(6, 2),
  tags set('a', 'b', 'c'), raw varbinary(4), code int(4) zerofill, cost decimal(4, 1) unsigned,
  latin varchar(4) CHARACTER SET latin1, exact varchar(4) COLLATE utf8mb4_0900_as_cs, doc json
);
CREATE TABLE strict (id int PRIMARY KEY, n tinyint NOT NULL, s varchar(2) NOT NULL, d date NOT NULL, e enum('a') NOT NULL);
CREATE TABLE sums (id int PRIMARY KEY, a int, twice int AS (a * 2), next int AS (a + 1) STORED NOT NULL, UNIQUE (twice));

A: INSERT INTO things VALUES ('a', DEFAULT, 24, '25:01:02.36', 1.1234567, 1.239, 'c,a', 0x4142, 7, 1, 'é', 'a', '{"b": [1, 2.5], "a": "x"}');
A: SELECT hex(id), flags + 0, made, took, weight, price, price * 2, tags, tags + 0, raw, code, code + 0, cost FROM things;
A: SELECT latin, exact = 'A', doc, doc->'$.b[1]', doc->>'$.a', doc->'$.a' = 'x', json_length(doc, '$.b') FROM things;
A: INSERT INTO things (id) VALUES (x'610000');
A: INSERT INTO things (id) VALUES ('abcd');
A: INSERT INTO things (id, flags) VALUES ('b', 9);
A: INSERT INTO things (id, made) VALUES ('b', 1800);
A: INSERT INTO things (id, tags) VALUES ('b', 'x');
A: INSERT INTO things (id, cost) VALUES ('b', -1);
A: INSERT INTO things (id, took) VALUES ('b', '900:00:00');
A: INSERT INTO things (id, latin) VALUES ('b', '中');
A: INSERT IGNORE INTO strict VALUES (1, 300, 'abc', '2024-02-31', 'q'), (2, NULL, NULL, NULL, NULL);
A: INSERT IGNORE INTO strict (id) VALUES (3);
A: UPDATE IGNORE strict SET id = 2 WHERE id = 1;
A: SET sql_mode = '';
A: INSERT INTO strict VALUES (4, NULL, '', '0000-00-00', 'a');
A: INSERT INTO strict VALUES (4, '1x', 'abc', '0000-00-00', 'a');
A: SET sql_mode = DEFAULT;
A: SELECT * FROM strict ORDER BY id;
A: INSERT INTO sums (id, a) VALUES (1, 1), (2, 2);
A: INSERT INTO sums VALUES (3, 3, 6, DEFAULT);
A: INSERT INTO sums (id) VALUES (3);
A: UPDATE sums SET a = 2 WHERE id = 1;
A: UPDATE sums SET a = a + 10;
A: CREATE TABLE copied AS SELECT id, twice, a + 1 AS more FROM sums;
A: CREATE TEMPORARY TABLE alike LIKE sums;
A: INSERT INTO alike (id, a) SELECT id, more FROM copied;
A: RENAME TABLE copied TO spare, strict TO copied;
A: SELECT * FROM spare JOIN alike USING (id) ORDER BY id;
B: SELECT * FROM alike;
A: UPDATE things SET code = code - CASE WHEN made > 2000 AND flags IN (1, 2) THEN 8 ELSE 0 END;
