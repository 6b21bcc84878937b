-- pg_settings gives a value in the setting's own unit, where SHOW picks one.
A: SET lock_timeout = '2min';
A: SET work_mem = '1GB';
A: SELECT name, setting, unit FROM pg_settings WHERE name IN ('lock_timeout', 'work_mem', 'statement_timeout') ORDER BY 1;
B: SELECT setting FROM pg_catalog.pg_settings s WHERE s.name = 'lock_timeout';
B: BEGIN ISOLATION LEVEL SERIALIZABLE;
B: SELECT name, setting, unit FROM pg_settings WHERE name = ANY ('{transaction_isolation,min_parallel_table_scan_size,TimeZone}') ORDER BY 1;
B: SELECT name FROM pg_settings WHERE name IN ('timezone', 'default_with_oids');
B: SELECT (SELECT setting::int FROM pg_settings WHERE name = 'server_version_num') >= 140000 AS recent;
B: COMMIT;
