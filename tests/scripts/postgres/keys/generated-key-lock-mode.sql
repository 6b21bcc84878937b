-- Setting a column that a generated key is computed from takes FOR UPDATE, even if the key comes out the same.
CREATE TABLE members (id int PRIMARY KEY, mail text, visits int, folded text GENERATED ALWAYS AS (lower(mail)) STORED UNIQUE);
INSERT INTO members VALUES (1, 'Ada', 0);
A: BEGIN;
A: SELECT id FROM members FOR KEY SHARE;
B: INSERT INTO members VALUES (1) ON CONFLICT (id) DO UPDATE SET visits = 1;
B: INSERT INTO members VALUES (1) ON CONFLICT (id) DO UPDATE SET mail = 'ADA';
A: COMMIT;
A: BEGIN;
A: SELECT id FROM members FOR KEY SHARE;
C: BEGIN;
C: UPDATE members SET visits = 2;
B: MERGE INTO members USING (VALUES (1)) v (n) ON id = n WHEN MATCHED THEN UPDATE SET mail = 'ada';
C: COMMIT;
A: COMMIT;
