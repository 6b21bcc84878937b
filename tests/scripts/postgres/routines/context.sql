-- What a handler is told of where an error came from.
CREATE TABLE t (id int PRIMARY KEY);
INSERT INTO t VALUES (1);
CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.id < 0 THEN
    RAISE 'negative';
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER guard BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION guard();
CREATE FUNCTION put(k int, note text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE made int;
BEGIN
  INSERT INTO t VALUES (k) RETURNING id INTO made;
  EXECUTE 'INSERT INTO t VALUES ($1)' USING k + 1;
  SELECT id INTO STRICT made FROM t WHERE id = 1 / (k - 7);
  RETURN made;
END $$;
CREATE FUNCTION logged(k int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE place text;
BEGIN
  k := put(k, '');
  RETURN NULL;
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS place = PG_EXCEPTION_CONTEXT;
  RAISE NOTICE '%', place;
  GET DIAGNOSTICS place = PG_CONTEXT;
  RETURN place;
END $$;

A: SELECT logged(-1);
A: SELECT logged(1);
A: SELECT logged(0);
A: SELECT logged(7);
A: DO $$ BEGIN PERFORM logged(20); END $$;
