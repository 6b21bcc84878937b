CREATE TABLE orders (id int PRIMARY KEY, shop int, qty int NOT NULL, KEY (shop));
INSERT INTO orders VALUES (10, 10, 1), (20, 20, 2), (30, 20, 3), (40, 30, 4), (50, 10, 5);

A: BEGIN;
A: SELECT id, shop FROM orders WHERE id >= 10 ORDER BY id FOR SHARE;
B: INSERT INTO orders VALUES (5, 10, 1);
A: ROLLBACK;
