-- A block that catches an error gives back its locks, and one that ends well keeps them.
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t SELECT g, 0 FROM generate_series(1, 14) g;
CREATE FUNCTION try_both(a int, b int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  UPDATE t SET v = v + 1 WHERE id = a;
  PERFORM 1 FROM t WHERE id = b FOR UPDATE NOWAIT;
  RETURN 'both';
EXCEPTION WHEN lock_not_available THEN RETURN 'neither';
END $$;
CREATE FUNCTION put(k int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  LOOP
    UPDATE t SET v = v + 1 WHERE id = k;
    IF found THEN RETURN 'updated'; END IF;
    BEGIN INSERT INTO t VALUES (k, 1); RETURN 'inserted';
    EXCEPTION WHEN unique_violation THEN NULL; END;
  END LOOP;
END $$;
CREATE FUNCTION survive(k int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN UPDATE t SET v = v + 1 WHERE id = k; RETURN 'done'; EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END $$;

A: BEGIN;
A: SELECT try_both(1, 2);
B: BEGIN;
B: SELECT try_both(3, 2);
C: SELECT * FROM t WHERE id <= 3 ORDER BY id FOR UPDATE SKIP LOCKED;
A: SELECT put(20);
B: SELECT put(20);
A: COMMIT;
A: BEGIN;
A: SELECT survive(1);
A: SELECT survive(20);
B: SELECT survive(1);
B: SET LOCAL lock_timeout = '50ms';
B: SELECT survive(1);
B: SET LOCAL lock_timeout = 0;
B: SET LOCAL statement_timeout = '50ms';
B: SELECT survive(1);
B: ROLLBACK;
A: COMMIT;
A: BEGIN;
A: DO $$ DECLARE r record; BEGIN FOR r IN SELECT id FROM t ORDER BY id FOR UPDATE LOOP EXIT; END LOOP; END $$;
B: SELECT min(id) FROM (SELECT id FROM t FOR UPDATE SKIP LOCKED) free;
A: COMMIT;
