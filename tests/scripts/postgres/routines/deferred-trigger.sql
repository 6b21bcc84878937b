-- A deferred constraint trigger takes its locks at COMMIT.
CREATE TABLE accounts (id int PRIMARY KEY);
CREATE TABLE entries (account int, amount int);
INSERT INTO accounts VALUES (1), (2);
CREATE FUNCTION not_overdrawn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM 1 FROM accounts WHERE id = NEW.account FOR UPDATE;
  IF (SELECT sum(amount) FROM entries WHERE account = NEW.account) < 0 THEN RAISE check_violation USING MESSAGE = 'overdrawn'; END IF;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER solvent AFTER INSERT ON entries DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION not_overdrawn();

A: BEGIN;
A: INSERT INTO entries VALUES (1, -5);
A: INSERT INTO entries VALUES (1, 10);
A: SAVEPOINT s;
A: TRUNCATE entries;
A: ROLLBACK TO s;
A: INSERT INTO entries VALUES (2, -1);
A: ROLLBACK TO s;
A: SET CONSTRAINTS solvent IMMEDIATE;
B: BEGIN;
B: INSERT INTO entries VALUES (1, -4);
B: COMMIT;
A: INSERT INTO entries VALUES (1, -3);
A: COMMIT;
B: INSERT INTO entries VALUES (2, -1);
B: SELECT * FROM entries;
