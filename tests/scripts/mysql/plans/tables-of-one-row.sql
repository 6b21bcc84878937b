CREATE TABLE shops (id int PRIMARY KEY, qty int NOT NULL);
CREATE TABLE orders (id int PRIMARY KEY, shop int, qty int NOT NULL, KEY (shop));
INSERT INTO shops VALUES (1, 0), (2, 0), (3, 0);
INSERT INTO orders VALUES (1, 1, 0), (2, 1, 0), (3, 2, 0), (4, 2, 0), (5, 2, 0);

A: BEGIN;
A: SELECT * FROM orders WHERE id = 2 FOR UPDATE;
A: SELECT * FROM shops WHERE id = 3 FOR UPDATE;
-- There is nothing to sort, so LIMIT ends the search.
B: SELECT * FROM shops s JOIN orders o ON o.shop = s.id WHERE s.id = 1 ORDER BY s.id LIMIT 1 FOR UPDATE NOWAIT;
-- Each such table is read, though another has no row.
B: SELECT * FROM shops s JOIN orders o ON o.shop = s.id WHERE s.id = 9 AND o.id = 2 FOR UPDATE NOWAIT;
-- STRAIGHT_JOIN keeps one from coming first.
B: SELECT * FROM shops s STRAIGHT_JOIN orders o ON o.shop = s.id WHERE o.id = 1 FOR UPDATE NOWAIT;
B: SELECT * FROM shops s JOIN orders o ON o.shop = s.id WHERE s.id = 3 AND o.shop = 1 FOR UPDATE NOWAIT;
-- A few rows by their keys lead the join.
B: SELECT o.id FROM shops s JOIN orders o ON o.shop = s.id WHERE o.id IN (1, 3) ORDER BY o.id FOR UPDATE NOWAIT;
A: COMMIT;
