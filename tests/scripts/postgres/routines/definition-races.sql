-- A function has no lock of its own, so two that write it at once meet in pg_proc.
CREATE TABLE t (id int);
CREATE FUNCTION old(a int) RETURNS int LANGUAGE sql AS 'SELECT 1';

A: BEGIN;
A: CREATE OR REPLACE FUNCTION f(a int) RETURNS int LANGUAGE sql AS 'SELECT 1';
C: CREATE FUNCTION f(a text) RETURNS int LANGUAGE sql AS 'SELECT 3';
B: CREATE OR REPLACE FUNCTION f(a int) RETURNS int LANGUAGE sql AS 'SELECT 2';
A: ROLLBACK;
A: BEGIN;
A: CREATE OR REPLACE FUNCTION old(a int) RETURNS int LANGUAGE sql AS 'SELECT count(*)::int FROM t';
C: SELECT old(1);
B: CREATE OR REPLACE FUNCTION old(a int) RETURNS int LANGUAGE sql AS 'SELECT 3';
C: TRUNCATE t;
A: COMMIT;
C: SELECT old(1), f(1);
