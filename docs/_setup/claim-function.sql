CREATE TABLE jobs (id int PRIMARY KEY, state text NOT NULL DEFAULT 'ready', attempts int NOT NULL DEFAULT 0);
INSERT INTO jobs (id) VALUES (1), (2), (3);

CREATE FUNCTION claim_job() RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  job int;
BEGIN
  SELECT id INTO job FROM jobs WHERE state = 'ready' ORDER BY id LIMIT 1;
  UPDATE jobs SET state = 'running', attempts = attempts + 1 WHERE id = job;
  RETURN job;
END $$;
