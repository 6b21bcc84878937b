-- An audit trigger that keeps changes as hstore. It takes its lock only if a column that it watches has changed.
CREATE EXTENSION hstore;
CREATE TABLE accounts (id int PRIMARY KEY, owner text, open boolean, seen int);
CREATE TABLE changes (id serial PRIMARY KEY, was hstore, changed hstore);
CREATE TABLE tally (changes int);
INSERT INTO accounts VALUES (1, 'a "b" \ c', true, 0), (2, NULL, true, 0);
INSERT INTO tally VALUES (0);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  entry changes;
BEGIN
  entry.was := hstore(OLD.*) - ARRAY['seen'];
  entry.changed := (hstore(NEW) - entry.was) - 'seen'::text;
  IF entry.changed = hstore('') THEN
    RETURN NULL;
  END IF;
  INSERT INTO changes (was, changed) VALUES (entry.was, entry.changed);
  UPDATE tally SET changes = changes + 1;
  RETURN NULL;
END $$;
CREATE TRIGGER audited AFTER INSERT OR UPDATE OR DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION audit();

A: BEGIN;
A: UPDATE accounts SET open = false WHERE id = 1;
B: UPDATE accounts SET seen = 1 WHERE id = 2;
B: UPDATE accounts SET owner = 'NULL' WHERE id = 2;
A: COMMIT;
A: INSERT INTO accounts VALUES (3, '', NULL, 0);
A: DELETE FROM accounts WHERE id = 1;
A: SELECT *, changed -> 'owner' AS owner, changed ? 'open' AS has, was @> 'id=>2' AS second FROM changes ORDER BY id;
A: SELECT 'bb => 1, é=>2, a=>null, "c d"=>"NULL",'::hstore || 'bb=>3', hstore('k', NULL), hstore(NULL, 'v'), hstore(ROW(1, 2.50));
A: SELECT 'a=>1,b=>2'::hstore = 'b=>2, a=>1', 'a=>1'::hstore <> 'a=>2', 'a=>1'::hstore - NULL::text[], 'a=>1,b=>2'::hstore - 'a=>1,b=>3';
A: SELECT 'a=>1'::hstore IS DISTINCT FROM 'a=>1', inet_client_port() > 0 IS NOT FALSE;
