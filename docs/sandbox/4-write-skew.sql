-- Write skew, at each isolation level
-- Press "Isolation levels" to see which level stops it.
CREATE TABLE doctors (id int PRIMARY KEY, on_call boolean);
INSERT INTO doctors VALUES (1, true), (2, true);

A: BEGIN;
B: BEGIN;
A: SELECT count(*) > 1 AS may_leave FROM doctors WHERE on_call \gset
B: SELECT count(*) > 1 AS may_leave FROM doctors WHERE on_call \gset
A: \if :may_leave
A: UPDATE doctors SET on_call = false WHERE id = 1;
A: \endif
B: \if :may_leave
B: UPDATE doctors SET on_call = false WHERE id = 2;
B: \endif
A: COMMIT;
B: COMMIT;
Check: SELECT count(*) > 0 AS covered FROM doctors WHERE on_call;
