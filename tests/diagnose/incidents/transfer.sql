CREATE TABLE purses (id int PRIMARY KEY, holder text NOT NULL, coins int NOT NULL CHECK (coins >= 0));
INSERT INTO purses VALUES (4711, 'ada@example.org', 50), (9302, 'bo@example.org', 50);
A: BEGIN;
B: BEGIN;
A: UPDATE purses SET coins = coins - 5 WHERE id = 4711;
B: UPDATE purses SET coins = coins - 7 WHERE id = 9302;
B: UPDATE purses SET coins = coins + 7, holder = 'ada@example.org'
   WHERE id = 4711;
A: UPDATE purses SET coins = coins + 5 WHERE id = 9302;
A: ROLLBACK;
B: COMMIT;
