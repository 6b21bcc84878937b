CREATE EXTENSION citext;
CREATE TABLE users (id int PRIMARY KEY, email citext NOT NULL UNIQUE);
INSERT INTO users VALUES (1, 'Ann@example.com'), (2, 'bob@example.com');

A: BEGIN;
A: INSERT INTO users VALUES (3, 'Cy@example.com');
B: INSERT INTO users VALUES (4, 'CY@example.com');
A: COMMIT;
A: SELECT * FROM users WHERE email = 'ANN@example.com' FOR UPDATE;
A: SELECT * FROM users WHERE email = 'ANN@example.com'::text;
A: SELECT * FROM users WHERE email = 'Ann@example.com'::text;
A: SELECT id, email LIKE 'ann%', length(email), email || '!' FROM users WHERE email IN ('ANN@example.com', 'cy@example.com');
A: SELECT email FROM users ORDER BY email;
A: INSERT INTO users VALUES (5, 'BOB@example.com') ON CONFLICT (email) DO UPDATE SET email = excluded.email RETURNING *;
