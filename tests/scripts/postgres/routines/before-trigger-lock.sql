-- A BEFORE trigger locks its row first, by the columns in SET, and keeps the lock even if it skips the row.
CREATE TABLE t (id int PRIMARY KEY, v int);
CREATE TABLE child (parent int REFERENCES t);
INSERT INTO t VALUES (1, 1), (2, 2);
CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE NOTICE '% -> %', OLD, NEW;
  IF NEW.v = 99 THEN RETURN NULL; END IF;
  IF NEW.v = 98 THEN UPDATE t SET v = 0 WHERE id = 2; END IF;
  RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER watch BEFORE UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION watch();

A: BEGIN;
A: UPDATE t SET id = id, v = 5 WHERE id = 1;
B: INSERT INTO child VALUES (1);
A: COMMIT;
A: BEGIN;
A: UPDATE t SET v = 99 WHERE id = 2;
B: UPDATE t SET v = v + 1 WHERE id = 2;
A: UPDATE t SET v = 10 WHERE id = 2;
C: DELETE FROM t WHERE v = 2;
A: COMMIT;
A: UPDATE t SET v = 98;
A: BEGIN;
A: CREATE TRIGGER again BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
B: SELECT count(*) FROM t;
B: UPDATE t SET v = v;
A: COMMIT;
B: BEGIN;
B: SELECT count(*) FROM t;
A: DROP TRIGGER IF EXISTS missing ON t;
A: DROP TRIGGER again ON t;
B: COMMIT;
