-- Two comments on two posts, in opposite orders. The only locks in the cycle are the trigger's.
CREATE TABLE posts (id int PRIMARY KEY, comments int NOT NULL DEFAULT 0);
CREATE TABLE comments (id serial PRIMARY KEY, post int NOT NULL REFERENCES posts);
INSERT INTO posts VALUES (1), (2);
CREATE FUNCTION count_comment() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE posts SET comments = comments + 1 WHERE id = NEW.post;
  RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER INSERT ON comments FOR EACH ROW EXECUTE FUNCTION count_comment();

A: BEGIN;
B: BEGIN;
A: INSERT INTO comments (post) VALUES (1);
B: INSERT INTO comments (post) VALUES (2);
A: INSERT INTO comments (post) VALUES (2);
B: INSERT INTO comments (post) VALUES (1);
A: COMMIT;
B: ROLLBACK;
A: SELECT * FROM posts ORDER BY id;
