CREATE TYPE job AS (queue text, priority int, args jsonb);
CREATE TABLE jobs (id int PRIMARY KEY, what job, batch job[]);
INSERT INTO jobs VALUES (1, ROW('mail', 5, '{"to": "a b"}'), ARRAY[ROW('x', 1, NULL)::job]), (2, '("",,)', '{}'), (3, NULL, NULL);

A: SELECT *, (what).queue, what IS NULL, pg_typeof(what) FROM jobs ORDER BY id;
A: SELECT (what).* FROM jobs ORDER BY id;
A: SELECT to_jsonb(what), row_to_json(jobs) FROM jobs ORDER BY id;
A: SELECT * FROM unnest(ARRAY[('a', 1, '{}'), ('b', 2, '[]')]::job[]) AS one WHERE one.priority > 1;
A: SELECT '("a ""b""",1,)'::job, ROW(1, NULL, NULL)::jobs, (NULL::jobs).id;
A: SELECT '(a,1)'::job;
A: SELECT ROW('a', 1)::job;
A: SELECT ROW('a', now(), NULL)::job;
A: SELECT id FROM jobs WHERE what = ROW('mail', 5, '{"to": "a b"}')::job;
A: SELECT * FROM jsonb_populate_record(NULL::job, '{"queue": "q", "args": [1]}');
A: SELECT (json_populate_record(what, '{"priority": 9}')).* FROM jobs ORDER BY id;
A: SELECT * FROM json_populate_recordset(NULL::job, '[{"queue": "q"}, {"priority": 2}]');
A: CREATE TYPE jobs AS (id int);
