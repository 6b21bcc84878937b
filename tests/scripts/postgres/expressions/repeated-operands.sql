CREATE SEQUENCE s;
CREATE TABLE t (a int, b int);
INSERT INTO t VALUES (100, 200);

A: SELECT nextval('s') BETWEEN 1 AND 1, currval('s');
A: SELECT nextval('s') BETWEEN 50 AND 60, currval('s');
A: SELECT nextval('s') NOT BETWEEN 1 AND 60, currval('s');
A: SELECT nextval('s') IN (100, 200, 300), currval('s');
A: SELECT nextval('s') IN (a, b), currval('s') FROM t;
A: SELECT nextval('s') NOT IN (a, 300, b, 400), currval('s') FROM t;
A: SELECT CASE nextval('s') WHEN 100 THEN 1 WHEN 200 THEN 2 END, currval('s');
