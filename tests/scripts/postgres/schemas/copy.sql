CREATE TABLE notes (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body varchar(20), tags text[], size int GENERATED ALWAYS AS (length(body)) STORED);
COPY public.notes (id, body, tags) FROM stdin;
1	one\ttab\\ \101	{a,"b c"}
2	\N	\N
3		{}
\.

A: BEGIN;
A: COPY notes FROM stdin WITH (FORMAT csv, HEADER);
id,body,tags
4,"a ""b"",
c",{}
5,"",
\.
B: COPY notes (id) FROM stdin;
5
\.
A: COMMIT;
A: SELECT * FROM notes ORDER BY id;
A: COPY notes (id, body) FROM stdin;
6
\.
A: COPY notes (id) FROM stdin;
six
\.
