CREATE TABLE shows (title text PRIMARY KEY, sold int NOT NULL DEFAULT 0);
CREATE TABLE tickets (show text NOT NULL, buyer text NOT NULL);
INSERT INTO shows (title) VALUES ('Hamlet'), ('Macbeth');
CREATE FUNCTION count_ticket() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE shows SET sold = sold + 1 WHERE title = NEW.show;
  RETURN NULL;
END $$;

CREATE TRIGGER count_ticket AFTER INSERT ON tickets
  FOR EACH ROW EXECUTE FUNCTION count_ticket();
