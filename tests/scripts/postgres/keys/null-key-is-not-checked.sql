-- An update that leaves a foreign key null queues no check, so it needs no lock on the parent and blocks no ALTER.
CREATE TABLE staff (id int PRIMARY KEY, desk int, UNIQUE (id, desk));
CREATE TABLE calls (id int PRIMARY KEY, taker int REFERENCES staff DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE shifts (who int, desk int, FOREIGN KEY (who, desk) REFERENCES staff (id, desk) MATCH FULL);
INSERT INTO staff VALUES (1, 1);
INSERT INTO calls VALUES (1, 1);
INSERT INTO shifts VALUES (1, 1);
A: BEGIN;
A: LOCK staff;
B: BEGIN;
B: UPDATE calls SET taker = NULL;
B: ALTER TABLE calls ADD note text;
B: COMMIT;
B: UPDATE shifts SET desk = NULL;
A: COMMIT;
B: UPDATE shifts SET who = NULL, desk = NULL;
