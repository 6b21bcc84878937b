CREATE TABLE albums (id int PRIMARY KEY, plays int NOT NULL);
CREATE TABLE tracks (id int PRIMARY KEY, album_id int NOT NULL REFERENCES albums, plays int NOT NULL);
CREATE TABLE charts (week int PRIMARY KEY, entries int NOT NULL);
CREATE TABLE listeners (id serial PRIMARY KEY, name text NOT NULL);
CREATE FUNCTION count_play() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE albums SET plays = plays + 1 WHERE id = NEW.album_id;
  RETURN NULL;
END $$;
CREATE TRIGGER played AFTER UPDATE ON tracks FOR EACH ROW EXECUTE FUNCTION count_play();
INSERT INTO albums VALUES (300, 0);
INSERT INTO tracks VALUES (301, 300, 0), (302, 300, 0);
INSERT INTO charts VALUES (52, 0);
A: BEGIN;
B: BEGIN;
A: INSERT INTO listeners (name) VALUES ('Cy');
A: UPDATE tracks SET plays = plays + 1 WHERE id = 301;
B: UPDATE charts SET entries = entries + 1 WHERE week = 52;
B: UPDATE tracks SET plays = plays + 1 WHERE id = 302;
A: UPDATE charts SET entries = entries + 1 WHERE week = 52;
A: ROLLBACK;
B: COMMIT;
