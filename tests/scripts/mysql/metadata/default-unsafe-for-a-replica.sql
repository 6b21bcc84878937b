CREATE TABLE orders (id int PRIMARY KEY, code varchar(40));
INSERT INTO orders VALUES (1, 'a');

A: BEGIN;
A: SELECT * FROM orders;
B: ALTER TABLE orders ADD COLUMN token varchar(40) DEFAULT (uuid());
B: ALTER TABLE orders ADD COLUMN token binary(16) DEFAULT (uuid_to_bin(uuid())), ALGORITHM = INSTANT;
B: ALTER TABLE orders ADD COLUMN luck double DEFAULT (rand());
B: ALTER TABLE orders ADD COLUMN seen datetime DEFAULT (sysdate());
B: ALTER TABLE orders ADD COLUMN seen datetime DEFAULT (now());
A: COMMIT;
B: ALTER TABLE orders MODIFY code varchar(40) DEFAULT (uuid());
