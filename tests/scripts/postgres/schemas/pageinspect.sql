CREATE EXTENSION pageinspect;
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1, 0), (2, 0), (3, 0);

A: BEGIN;
A: UPDATE t SET n = 1 WHERE id = 1;
A: DELETE FROM t WHERE id = 2;
B: SELECT lp, lp_flags, t_xmin, t_xmax, t_ctid FROM heap_page_items(get_raw_page('t', 0));
A: COMMIT;
B: SELECT last_vacuum IS NULL, vacuum_count FROM pg_stat_user_tables WHERE relname = 't';
B: VACUUM ANALYZE t;
B: SELECT lp, lp_flags, t_ctid FROM heap_page_items(get_raw_page('t', 0));
B: SELECT last_vacuum IS NULL, vacuum_count, analyze_count FROM pg_stat_user_tables WHERE relname = 't';
B: SELECT lp FROM heap_page_items(get_raw_page('t', 1));
