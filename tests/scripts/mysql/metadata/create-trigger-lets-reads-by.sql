CREATE TABLE stock (id int PRIMARY KEY, units int);
INSERT INTO stock VALUES (1, 1);

A: BEGIN;
A: UPDATE stock SET units = 2;
B: CREATE TRIGGER zeroed BEFORE INSERT ON stock FOR EACH ROW SET NEW.units = 0;
C: SET max_execution_time = 100;
C: SELECT * FROM stock;
C: SELECT units INTO @units FROM stock FOR SHARE;
A: COMMIT;
C: SELECT id, sum(units) OVER (w ROWS UNBOUNDED PRECEDING) AS total FROM stock WINDOW w AS (ORDER BY id);
