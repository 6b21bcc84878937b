-- The table in a branch that is never taken gets its metadata lock all the same.
CREATE TABLE stock (id int PRIMARY KEY, qty int);
CREATE TABLE alerts (id int AUTO_INCREMENT PRIMARY KEY, item int);
CREATE TABLE limits (id int PRIMARY KEY, least_qty int);
INSERT INTO stock VALUES (1, 9);
INSERT INTO limits VALUES (1, 2), (2, 3);
CREATE TRIGGER low AFTER UPDATE ON stock FOR EACH ROW
BEGIN
  DECLARE unlocked, locked int;
  SELECT least_qty INTO unlocked FROM limits WHERE id = 1;
  SET locked = (SELECT least_qty FROM limits WHERE id = 2);
  IF NEW.qty < locked THEN INSERT INTO alerts (item) VALUES (NEW.id); END IF;
END;

A: BEGIN;
A: UPDATE stock SET qty = 8;
B: UPDATE limits SET least_qty = 0 WHERE id = 1;
B: UPDATE limits SET least_qty = 0 WHERE id = 2;
C: ALTER TABLE alerts ADD COLUMN seen bool;
A: COMMIT;
A: DROP TRIGGER low;
A: DROP TRIGGER low;
