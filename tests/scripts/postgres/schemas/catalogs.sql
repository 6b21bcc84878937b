CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE TABLE users (id int PRIMARY KEY, name varchar(9) NOT NULL UNIQUE CHECK (name <> ''), mood mood, tags text[]);
CREATE TABLE posts (id serial, author int REFERENCES users ON DELETE CASCADE);

A: SELECT extname FROM pg_extension;
A: SELECT typname, typtype, enumlabel FROM pg_type t JOIN pg_enum e ON e.enumtypid = t.oid ORDER BY 3;
A: SELECT conname, contype, confdeltype = 'c' IS TRUE FROM pg_constraint WHERE conrelid IN ('users'::regclass, 'posts'::regclass) ORDER BY 1;
A: SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1;
A: SELECT column_name, data_type, udt_name, is_nullable, character_maximum_length FROM information_schema.columns WHERE table_name = 'users' ORDER BY 1;
A: SELECT constraint_name FROM information_schema.table_constraints WHERE table_name = 'users' AND constraint_type <> 'CHECK' ORDER BY 1;
A: SELECT indexname FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1;
A: SELECT tablename, sequencename FROM pg_tables JOIN pg_sequences USING (schemaname) ORDER BY 1;
A: SELECT attnotnull FROM pg_attribute WHERE attrelid = 'users'::regclass AND attname = 'name' AND NOT attisdropped;
A: SELECT to_regtype('mood'), to_regtype('public.nothing') IS NULL;
A: SET debug_parallel_query = on; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
A: SHOW min_parallel_table_scan_size;
