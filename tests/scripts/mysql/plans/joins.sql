-- Writes over two tables, each starting from a row that its primary key names.
CREATE TABLE lanes (id int PRIMARY KEY, paused bool NOT NULL);
CREATE TABLE jobs (id int PRIMARY KEY, lane int NOT NULL, done bool NOT NULL, KEY (lane));
INSERT INTO lanes VALUES (1, false), (2, true);
INSERT INTO jobs VALUES (1, 1, false), (2, 1, false), (3, 2, false), (4, 1, false), (5, 2, true);

A: BEGIN;
A: UPDATE jobs JOIN lanes ON lanes.id = lane SET done = true, paused = false WHERE jobs.id = 3;
A: DELETE FROM lanes WHERE id = 1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE lane = lanes.id);
A: DELETE jobs, lanes FROM jobs JOIN lanes ON lanes.id = lane WHERE jobs.id = 5;
B: SELECT object_name, index_name, lock_data, lock_mode FROM performance_schema.data_locks WHERE lock_type = 'RECORD' ORDER BY 1, 2, 3, 4;
A: ROLLBACK;
