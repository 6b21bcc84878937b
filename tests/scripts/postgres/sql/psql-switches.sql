-- What psql sends of its own accord, and a read that gives nothing.
CREATE TABLE items (id int PRIMARY KEY);

A: \set AUTOCOMMIT off
A: \set ON_ERROR_ROLLBACK on
A: INSERT INTO items VALUES (1);
A: INSERT INTO items VALUES (1);
B: \set ON_ERROR_STOP on
B: INSERT INTO items VALUES (1);
A: COMMIT;
B: INSERT INTO items VALUES (2);
A: SELECT id FROM items WHERE id = 2 \gset
A: DELETE FROM items WHERE id = :id;
A: SELECT id FROM items;
