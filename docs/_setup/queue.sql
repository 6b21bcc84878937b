CREATE TABLE jobs (id int PRIMARY KEY, state text NOT NULL DEFAULT 'ready');
CREATE INDEX jobs_ready ON jobs (id) WHERE state = 'ready';
INSERT INTO jobs (id) SELECT generate_series(1, 4);
