CREATE EXTENSION pgcrypto;
CREATE TYPE mood AS ENUM ('sad', 'ok');

A: SELECT encode(repeat('a', 57)::bytea, 'base64'), encode(repeat('a', 60)::bytea, 'base64'), decode('YWJj', 'base64');
A: SELECT encode('a\000\\\377'::bytea, 'escape'), convert_from('\x61', 'UTF8'), bit_length('é');
A: SELECT get_byte('\x0102', 1), set_byte('\x0102', 1, 263), get_bit('\x0102'::bytea, 9), set_bit('\x0102'::bytea, 1, 1);
A: SELECT get_byte('\x01', 1);
A: SELECT int8send(-2), int4send(5), uuid_send('00000000-0000-4000-8000-000000000001'), overlay('\x010203'::bytea PLACING '\xff' FROM 2);
A: SELECT digest('a', 'sha1'), digest('\x61'::bytea, 'md5'), length(gen_random_bytes(10)), 5::bit(4), (-1)::bigint::bit(8)::int;
A: SELECT format('%2$L %1$I %s|%4s|%-4s|', 'a b', 1, 2, 3), quote_literal(5), quote_nullable(NULL::int), quote_literal(true);
A: SELECT jsonb_insert('[1,2]', '{1}', '9'), jsonb_insert('{"a":[1]}', '{a,-1}', '9', true), jsonb_insert('[1]', '{5}', '9'), jsonb_insert('{}', '{a}', '9');
A: SELECT jsonb_insert('{"a":1}', '{a}', '9');
A: SELECT jsonb_pretty('{"a":[1,{}],"b":[]}'), jsonb_object('{a,1}'), jsonb_object('{a}', '{NULL}');
A: SELECT * FROM json_each('{"b": [1, 2], "a": "x"}') one JOIN json_each_text('{"b": 1, "a": "x"}') USING (key) ORDER BY 1;
A: SELECT json_object_keys('{"b": 1, "a": 2}');
A: SELECT array_fill(1, ARRAY[2]), array_dims(ARRAY[1]), enum_first(NULL::mood), enum_last(NULL::mood);
A: SELECT * FROM json_to_record('{"a": 1.256, "b": "x"}') AS r (a numeric(4, 2), b varchar(3));
