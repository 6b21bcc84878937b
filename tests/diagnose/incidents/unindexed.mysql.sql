CREATE TABLE lamps (id int PRIMARY KEY, room varchar(10) NOT NULL, watts int NOT NULL);
INSERT INTO lamps VALUES (1, 'hall', 0), (2, 'attic', 0), (3, 'porch', 0);
A: BEGIN;
B: BEGIN;
A: UPDATE lamps SET watts = 40 WHERE id = 3;
B: UPDATE lamps SET watts = 60 WHERE room = 'attic';
A: UPDATE lamps SET watts = 40 WHERE id = 1;
A: COMMIT;
B: COMMIT;
