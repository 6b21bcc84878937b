CREATE TABLE shops (id int PRIMARY KEY, code int UNIQUE);
CREATE TABLE orders (id int PRIMARY KEY, shop int, FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE);
INSERT INTO shops VALUES (1, 10), (2, 20);
INSERT INTO orders VALUES (1, 1), (2, 2);

A: REPLACE INTO shops VALUES (1, 11);
A: REPLACE INTO shops VALUES (3, 20);
A: SELECT * FROM orders;
