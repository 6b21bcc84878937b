-- A procedure that commits frees its locks on the way.
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 0), (2, 0), (3, 0);
CREATE PROCEDURE backfill(INOUT done int DEFAULT 0) LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  FOR r IN SELECT id FROM t ORDER BY id LOOP
    UPDATE t SET v = v + 1 WHERE id = r.id;
    done := done + 1;
    IF r.id = 2 THEN ROLLBACK; ELSE COMMIT; END IF;
  END LOOP;
END $$;
CREATE PROCEDURE outs(a int, OUT b int, OUT c text) LANGUAGE sql AS $$ SELECT a + 1, 'c' $$;
CREATE PROCEDURE guarded() LANGUAGE plpgsql AS $$ BEGIN COMMIT; EXCEPTION WHEN division_by_zero THEN END $$;
CREATE FUNCTION wrapped() RETURNS void LANGUAGE plpgsql AS $$ DECLARE n int := 0; BEGIN CALL backfill(n); END $$;

B: BEGIN;
B: UPDATE t SET v = 10 WHERE id = 3;
A: CALL backfill();
C: SELECT * FROM t ORDER BY id FOR UPDATE SKIP LOCKED;
B: COMMIT;
A: BEGIN;
A: CALL backfill(5);
A: ROLLBACK;
A: CALL outs(1, NULL, NULL);
A: DO $$ DECLARE x int := 100; y text; BEGIN CALL backfill(done => x); CALL outs(x, x, y); RAISE NOTICE '% %', x, y; END $$;
A: DO $$ BEGIN CALL backfill(1); END $$;
A: CALL guarded();
A: SELECT wrapped();
A: SELECT guarded();
A: CALL missing(1);
A: DO $$ BEGIN UPDATE t SET v = -1 WHERE id = 1; COMMIT; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; COMMIT AND CHAIN; RAISE NOTICE '%', current_setting('transaction_isolation'); DELETE FROM t; RAISE 'stop'; END $$;
A: SELECT * FROM t ORDER BY id;
