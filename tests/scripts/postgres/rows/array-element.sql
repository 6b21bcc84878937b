-- Assignment to one element of an array. After a wait, the element goes into the array that the other session left.
CREATE TABLE boards (id int PRIMARY KEY, cells int[], tags varchar(3)[]);
INSERT INTO boards VALUES (1, '{1,2,3}', NULL);

A: BEGIN;
A: UPDATE boards SET cells[1] = cells[1] + 10 WHERE id = 1;
B: UPDATE boards SET cells[2] = cells[1], cells[5] = '7' WHERE id = 1 RETURNING cells;
A: COMMIT;
A: UPDATE boards SET tags[1] = 'new', cells[(SELECT max(id) FROM boards)] = NULL RETURNING *;
A: INSERT INTO boards VALUES (1, '{9}') ON CONFLICT (id) DO UPDATE SET cells[3] = excluded.cells[1] RETURNING cells;
A: MERGE INTO boards USING (VALUES (1)) v (n) ON id = n WHEN MATCHED THEN UPDATE SET cells[n + 0.6] = 2.5 RETURNING cells;
A: UPDATE boards SET tags[2] = 'too long';
A: UPDATE boards SET cells[NULL] = 1;
A: UPDATE boards SET cells[true] = 1;
A: UPDATE boards SET cells[1] = true;
A: UPDATE boards SET cells[1] = DEFAULT;
A: UPDATE boards SET cells[1] = 1, cells = '{}';
A: UPDATE boards SET cells = '{}', cells[1] = 1;
