CREATE TABLE counters (name varchar(10) PRIMARY KEY, n int NOT NULL);
CREATE TABLE orders (id int PRIMARY KEY, number int);
INSERT INTO counters VALUES ('orders', 0);
CREATE FUNCTION next_number(wanted varchar(10)) RETURNS int DETERMINISTIC MODIFIES SQL DATA
BEGIN
  UPDATE counters SET n = n + 1 WHERE name = wanted;
  RETURN (SELECT n FROM counters WHERE name = wanted);
END;
CREATE FUNCTION peek() RETURNS int READS SQL DATA RETURN (SELECT max(n) FROM counters);
CREATE FUNCTION endless(n int) RETURNS int DETERMINISTIC RETURN endless(n);
CREATE FUNCTION maybe(n int) RETURNS tinyint DETERMINISTIC IF n THEN RETURN n; END IF;

A: BEGIN;
A: INSERT INTO orders VALUES (1, next_number('orders'));
B: SELECT peek();
B: INSERT INTO orders VALUES (2, peek());
A: COMMIT;
A: INSERT INTO orders VALUES (1, next_number('orders'));
A: SELECT id, number, peek() FROM orders ORDER BY id;
A: UPDATE counters SET n = next_number('orders');
A: SELECT endless(1);
A: SELECT maybe(0);
A: SELECT maybe(1, 2);
A: CREATE FUNCTION unsafe() RETURNS int RETURN 1;
A: CREATE TRIGGER answers AFTER INSERT ON orders FOR EACH ROW SELECT 1;
A: CREATE TRIGGER late AFTER INSERT ON orders FOR EACH ROW SET NEW.number = 1;
A: CREATE TRIGGER wrong BEFORE INSERT ON orders FOR EACH ROW SET NEW.missing = 1;
A: DROP FUNCTION IF EXISTS missing;
