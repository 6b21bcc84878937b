CREATE TABLE entries (id int PRIMARY KEY, account int, day int, amount int);
INSERT INTO entries VALUES (1, 1, 1, 10), (2, 1, 1, 20), (3, 1, 2, 5), (4, 2, 1, 7), (5, 1, 3, NULL);

A: SELECT id, sum(amount) OVER (PARTITION BY account ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW), sum(amount) OVER (ORDER BY id ROWS 1 PRECEDING), count(*) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM entries ORDER BY id;
A: SELECT id, sum(amount) OVER by_day, sum(amount) OVER (by_day RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING), rank() OVER by_day FROM entries WINDOW own AS (PARTITION BY account), by_day AS (own ORDER BY day) ORDER BY id;
A: SELECT id, first_value(amount) OVER w, last_value(amount) OVER w, last_value(id) OVER (w ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) FROM entries WINDOW w AS (PARTITION BY account ORDER BY id) ORDER BY id;
