CREATE TABLE stock (id int PRIMARY KEY, units int, changed datetime DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP);
CREATE TABLE plain (id int PRIMARY KEY, units int);
INSERT INTO stock (id, units) VALUES (1, 4), (2, 9), (3, 1);
INSERT INTO plain VALUES (1, 4);
CREATE TRIGGER capped BEFORE UPDATE ON stock FOR EACH ROW SET NEW.units = least(NEW.units, 4), @saw = NEW.changed > '2002-01-01';
CREATE TRIGGER also BEFORE UPDATE ON plain FOR EACH ROW SET NEW.units = least(NEW.units, 4);

A: UPDATE stock SET units = 5 WHERE id = 1;
A: SELECT @saw;
A: UPDATE stock SET units = 9 WHERE id = 2;
A: SELECT id, units, changed > '2002-01-01' AS stamped FROM stock ORDER BY id;
A: INSERT INTO plain VALUES (1, 0) ON DUPLICATE KEY UPDATE units = 5;
A: INSERT IGNORE INTO plain VALUES (1, 0) ON DUPLICATE KEY UPDATE units = 5;
A: INSERT INTO plain VALUES (1, 0) ON DUPLICATE KEY UPDATE units = 4;
A: BEGIN;
A: UPDATE plain SET units = 5;
A: DO sleep(0.15);
A: SELECT trx_rows_modified FROM information_schema.innodb_trx;
A: COMMIT;
