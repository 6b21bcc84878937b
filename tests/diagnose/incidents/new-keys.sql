CREATE TABLE labels (id serial PRIMARY KEY, word text NOT NULL UNIQUE);
A: BEGIN;
B: BEGIN;
A: INSERT INTO labels (word) VALUES ('north');
B: INSERT INTO labels (word) VALUES ('south');
B: INSERT INTO labels (word) VALUES ('north');
A: INSERT INTO labels (word) VALUES ('south');
A: ROLLBACK;
B: COMMIT;
