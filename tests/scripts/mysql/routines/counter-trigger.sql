-- Nobody's SQL names the posts' row, yet each comment locks it.
CREATE TABLE posts (id int PRIMARY KEY, comments int unsigned NOT NULL DEFAULT 0);
CREATE TABLE comments (id int AUTO_INCREMENT PRIMARY KEY, post int NOT NULL, body varchar(20) NOT NULL);
CREATE TABLE trail (id int AUTO_INCREMENT PRIMARY KEY, note varchar(40));
INSERT INTO posts (id) VALUES (1), (2);
INSERT INTO trail VALUES (50, 'start');
DELIMITER $$
CREATE TRIGGER tidy BEFORE INSERT ON comments FOR EACH ROW
  IF NEW.body IS NULL THEN SET NEW.body = concat('none, id ', NEW.id); END IF$$
CREATE TRIGGER counted AFTER INSERT ON comments FOR EACH ROW
BEGIN
  UPDATE posts SET comments = comments + 1 WHERE id = NEW.post;
  INSERT INTO trail (note) VALUES (concat('comment ', NEW.id));
END$$
CREATE TRIGGER uncounted AFTER DELETE ON comments FOR EACH ROW
  UPDATE posts SET comments = comments - 2 WHERE id = OLD.post$$
CREATE TRIGGER guarded BEFORE UPDATE ON comments FOR EACH ROW
BEGIN
  IF NEW.post <> OLD.post THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a comment cannot move';
  END IF;
  SET NEW.body = upper(NEW.body);
END$$
DELIMITER ;

A: BEGIN;
B: BEGIN;
A: INSERT INTO comments (post) VALUES (1);
A: SELECT last_insert_id(), row_count();
B: INSERT INTO comments (post, body) VALUES (2, 'b');
A: INSERT INTO comments (post, body) VALUES (2, 'c');
B: INSERT INTO comments (post, body) VALUES (1, 'd');
A: COMMIT;
A: UPDATE comments SET post = 2;
A: UPDATE comments SET body = body;
A: DELETE FROM comments;
A: INSERT INTO comments VALUES (1, 1, 'x') ON DUPLICATE KEY UPDATE body = 'again';
A: INSERT INTO comments (post, body) SELECT id, 'own' FROM posts;
A: SELECT * FROM comments ORDER BY id;
A: SELECT * FROM posts ORDER BY id;
A: SELECT * FROM trail ORDER BY id;
