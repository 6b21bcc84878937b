-- An exclusion constraint is checked after the index entry is made, so the loser gets 23P01 where a unique key gives 40001.
CREATE TABLE stays (nights int4range, EXCLUDE USING gist (nights WITH &&));
A: BEGIN ISOLATION LEVEL SERIALIZABLE;
B: BEGIN ISOLATION LEVEL SERIALIZABLE;
A: SELECT count(*) FROM stays WHERE nights && '[1,4)';
B: SELECT count(*) FROM stays WHERE nights && '[3,6)';
A: INSERT INTO stays VALUES ('[1,4)');
B: INSERT INTO stays VALUES ('[3,6)');
A: COMMIT;
B: COMMIT;
