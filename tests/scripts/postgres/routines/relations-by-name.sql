CREATE TABLE sales (id int, zone int) PARTITION BY LIST (zone);
CREATE TABLE north PARTITION OF sales FOR VALUES IN (1);
CREATE TABLE south PARTITION OF sales FOR VALUES IN (2);
CREATE TABLE emptied (relation regclass);
CREATE FUNCTION empty(relation regclass) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('TRUNCATE %s', relation); INSERT INTO emptied VALUES (relation); END $$;
CREATE FUNCTION zone_of(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n % 2; END';

A: BEGIN;
A: SELECT empty('south');
A: SELECT empty('nowhere');
A: ROLLBACK;
A: BEGIN;
A: SELECT empty('south');
A: INSERT INTO emptied VALUES ('north');
A: SELECT relation, concat(relation, '!'), quote_literal(relation) FROM emptied;
-- The planner calls an IMMUTABLE function, and so never locks the other partition.
B: SELECT * FROM sales WHERE zone = zone_of(3);
A: COMMIT;
