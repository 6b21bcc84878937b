-- PL/pgSQL's variables, branches, loops and messages.
CREATE TABLE t (id int PRIMARY KEY, v text NOT NULL DEFAULT 'x' CHECK (v <> 'bad'));
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');

A: DO $$ <<top>> DECLARE a int := 1; b CONSTANT text = 'b'; c t.v%TYPE DEFAULT 'c'; r t%ROWTYPE; d a%TYPE := 2.6; xs int[]; n numeric(4,1) := 1.25;
BEGIN
  DECLARE a text := 'inner'; z ALIAS FOR c; BEGIN RAISE NOTICE '% % % %% %', a, top.a, z, r; END;
  r.id := '7'; xs[1] := 5; xs[3] := 7;
  RAISE NOTICE '% % % % % %', b, d, r, xs, n, r IS NULL;
  RAISE INFO 'info'; RAISE LOG 'log'; RAISE DEBUG 'debug'; RAISE WARNING 'careful' USING DETAIL = 'd', HINT = 'h';
END $$;
A: DO $$ DECLARE s text := ''; i int := 0; x int; r record; a int; b text;
BEGIN
  FOR i IN REVERSE 10..1 BY 4 LOOP s := s || i || ' '; END LOOP;
  WHILE i < 5 LOOP i := i + 1; CONTINUE WHEN i % 2 = 0; s := s || i; END LOOP;
  <<outer_loop>> LOOP LOOP EXIT outer_loop; END LOOP; END LOOP outer_loop;
  <<b1>> BEGIN EXIT b1; s := 'no'; END;
  FOREACH x IN ARRAY ARRAY[4, NULL, 6] LOOP s := s || coalesce(x::text, '-'); END LOOP;
  FOR r IN SELECT * FROM t ORDER BY id DESC LOOP s := s || r.v; END LOOP;
  FOR a, b IN EXECUTE 'SELECT id, v FROM t WHERE id > $1' USING 1 LOOP s := s || a || b; END LOOP;
  RAISE NOTICE '% % %', s, found, r;
  FOR r IN UPDATE t SET v = upper(v) WHERE id = 0 RETURNING * LOOP END LOOP;
  RAISE NOTICE '% %', found, r;
  CASE i WHEN 1, 2 THEN s := 'low'; WHEN 5 THEN s := 'five'; END CASE;
  IF NULL THEN s := 'null'; ELSIF i = 5 THEN s := s || '!'; ELSE NULL; END IF;
  RAISE NOTICE '%', s;
  CASE WHEN i = 0 THEN NULL; END CASE;
END $$;
A: DO $$ DECLARE r record; n bigint; a int; b text; w t;
BEGIN
  SELECT * INTO r FROM t ORDER BY id; RAISE NOTICE '% %', r, found;
  SELECT id, v FROM t WHERE id = 9 INTO a, b; RAISE NOTICE '% % %', a, b, found;
  SELECT INTO w * FROM t WHERE id = 2; w.id := 20;
  INSERT INTO t SELECT w.*; w.id := 21; INSERT INTO t VALUES (w.*) RETURNING id INTO a;
  UPDATE t SET v = v WHERE id > 2; GET DIAGNOSTICS n = ROW_COUNT; RAISE NOTICE '% %', n, a;
  EXECUTE 'DELETE FROM t WHERE id > 100'; GET DIAGNOSTICS n := ROW_COUNT; RAISE NOTICE '% %', n, found;
  PERFORM 1 FROM t WHERE false; RAISE NOTICE '%', found;
  EXECUTE format('SELECT %I FROM t WHERE id = $1', 'v') INTO STRICT b USING 3; RAISE NOTICE '%', b;
  a := count(*) FROM t; RAISE NOTICE '% %', a, to_jsonb(w);
  CREATE TABLE made AS SELECT a AS total;
  ASSERT a = 4, 'wrong count ' || a;
END $$;
A: DO $$ DECLARE a int; BEGIN SELECT id INTO STRICT a FROM t; END $$;
A: DO $$ DECLARE a int; BEGIN SELECT id INTO STRICT a FROM t WHERE false; END $$;
A: DO $$ DECLARE a int; BEGIN UPDATE t SET v = v RETURNING id INTO a; END $$;
A: DO $$ DECLARE a int; BEGIN UPDATE t SET v = v INTO a; END $$;
A: DO $$ BEGIN SELECT 1; END $$;
A: DO $$ DECLARE id int; BEGIN PERFORM 1 FROM t WHERE id = 1; END $$;
A: DO $$ #variable_conflict use_column
DECLARE id int := 9; BEGIN PERFORM 1 FROM t WHERE id = 1; RAISE NOTICE '%', found; END $$;
A: DO $$ #variable_conflict use_variable
DECLARE id int := 9; BEGIN PERFORM 1 FROM t WHERE id = 1; RAISE NOTICE '%', found; END $$;
A: DO $$ DECLARE r record; BEGIN RAISE NOTICE '%', r; RAISE NOTICE '%', r.a; END $$;
A: DO $$ DECLARE r t; BEGIN RAISE NOTICE '%', r.a; END $$;
A: DO $$ DECLARE a int NOT NULL := 1; BEGIN a := NULL; END $$;
A: DO $$ DECLARE a int; BEGIN a := 'x'::text; END $$;
A: DO $$ DECLARE a varchar(2); BEGIN a := 'abc'; END $$;
A: DO $$ DECLARE a int; BEGIN a := id FROM t; END $$;
A: DO $$ BEGIN EXECUTE NULL; END $$;
A: DO $$ BEGIN EXECUTE 'COMMIT'; END $$;
A: DO $$ BEGIN SAVEPOINT s; END $$;
A: DO $$ BEGIN VACUUM t; END $$;
A: DO $$ BEGIN RAISE unique_violation; END $$;
A: DO $$ BEGIN RAISE SQLSTATE '22012' USING MESSAGE = 'm', HINT = 'h'; END $$;
A: DO $$ BEGIN RAISE 'no %', 1 USING ERRCODE = 'lock_not_available'; END $$;
A: DO $$ BEGIN RAISE; END $$;
A: DO $$ DECLARE c text; m text; d text; k text; n text; tab text;
BEGIN
  FOREACH k IN ARRAY ARRAY['1, ''a''', '8, NULL', '8, ''bad''', '1/0, ''a'''] LOOP
    BEGIN EXECUTE 'INSERT INTO t VALUES (' || k || ')';
    EXCEPTION WHEN integrity_constraint_violation OR SQLSTATE '22012' THEN
      GET STACKED DIAGNOSTICS c = CONSTRAINT_NAME, m = MESSAGE_TEXT, d = PG_EXCEPTION_DETAIL, n = COLUMN_NAME, tab = TABLE_NAME;
      RAISE NOTICE '% [%] [%] [%] [%] [%]', SQLSTATE, c, m, d, n, tab;
    END;
  END LOOP;
  BEGIN BEGIN ASSERT false; EXCEPTION WHEN OTHERS THEN RAISE NOTICE 'not here'; END;
  EXCEPTION WHEN assert_failure THEN RAISE NOTICE '%', SQLERRM; RAISE; END;
END $$;
A: CREATE FUNCTION open_end() RETURNS int LANGUAGE plpgsql AS $$ BEGIN END $$;
A: SELECT open_end();
A: CREATE FUNCTION shape(k int) RETURNS TABLE (a int, b text) LANGUAGE plpgsql AS $$ BEGIN IF k = 1 THEN RETURN QUERY SELECT 1::bigint, 'x'; ELSIF k = 2 THEN RETURN QUERY SELECT 1; END IF; RETURN QUERY SELECT 1, 'x'; END $$;
A: SELECT * FROM shape(1);
A: SELECT * FROM shape(2);
A: SELECT * FROM shape(3);
A: CREATE FUNCTION as_row(k int) RETURNS t LANGUAGE plpgsql AS $$ BEGIN IF k = 1 THEN RETURN ROW(1, 'x'); ELSIF k = 2 THEN RETURN 1; END IF; RETURN ROW(1, 'x'::text); END $$;
A: SELECT as_row(1);
A: SELECT as_row(2);
A: SELECT as_row(3);
A: CREATE FUNCTION ids() RETURNS SETOF bigint LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT id FROM t; END $$;
A: SELECT ids();
A: DO $$ DECLARE r record; j jsonb := '{"a": 1}'; c regclass := 't'; BEGIN r := ROW(1, 2); RAISE NOTICE '% % %', r.f2, j->>'a', c; SELECT 1 AS x, 'y' AS y INTO r; r.x := 5; RAISE NOTICE '%', r; EXECUTE 'SELECT count(*) FROM ' || c; END $$;
