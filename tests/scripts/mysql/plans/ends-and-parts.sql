CREATE TABLE parts (kit int, place int, units int, PRIMARY KEY (kit, place));
CREATE TABLE totals (kit int PRIMARY KEY, units int, n int);
INSERT INTO parts VALUES (1, 1, 5), (1, 2, 5), (3, 1, 5), (5, 1, 5);
INSERT INTO totals VALUES (1, 0, 0);
CREATE VIEW summed AS SELECT kit, sum(units) AS units FROM parts GROUP BY kit;
CREATE VIEW held AS SELECT LOCK_DATA, LOCK_MODE FROM performance_schema.data_locks WHERE OBJECT_NAME = 'parts' AND LOCK_TYPE = 'RECORD';

-- MAX locks the record before an empty span.
A: BEGIN;
A: SELECT coalesce(max(place), 0) + 1 AS next FROM parts WHERE kit = 2 FOR UPDATE;
W: SELECT * FROM held ORDER BY 1, 2;
A: BEGIN;
A: SELECT min(place) FROM parts WHERE kit = 2 FOR UPDATE;
A: SELECT * FROM parts WHERE kit = 99999999999 FOR UPDATE;
W: SELECT * FROM held ORDER BY 1, 2;
-- A condition moves into a view that groups.
A: BEGIN;
A: INSERT INTO totals SELECT kit, units, 0 FROM summed WHERE kit = 3;
W: SELECT * FROM held ORDER BY 1, 2;
A: BEGIN;
A: SELECT units FROM parts WHERE kit = 1 AND place = 1 UNION ALL SELECT units FROM parts WHERE kit = 3 AND place = 1 FOR UPDATE;
A: (SELECT units FROM parts WHERE kit = 5 AND place = 1 FOR SHARE) UNION (SELECT 1);
W: SELECT * FROM held ORDER BY 1, 2;
A: BEGIN;
A: WITH first AS (SELECT kit FROM parts ORDER BY kit, place LIMIT 1) UPDATE totals JOIN first USING (kit) SET n = 0;
W: SELECT * FROM held ORDER BY 1, 2;
A: COMMIT;
A: INSERT INTO totals SELECT kit, 0, 1 FROM parts p ORDER BY p.units, kit, place ON DUPLICATE KEY UPDATE totals.units = totals.units + p.units, n = n + place;
A: INSERT INTO totals SELECT kit, 0, 1 FROM parts ON DUPLICATE KEY UPDATE units = units + 1;
A: INSERT INTO totals SELECT * FROM (SELECT kit, sum(units) AS total, 0 FROM parts GROUP BY kit) AS s ON DUPLICATE KEY UPDATE n = n + total;
A: SELECT * FROM totals;
A: CREATE TEMPORARY TABLE scratch (kit int PRIMARY KEY, used tinyint(1), note json) ;
A: CREATE TEMPORARY TABLE kits (kit int PRIMARY KEY) ENGINE = MEMORY;
A: INSERT INTO kits SELECT kit FROM totals;
A: INSERT INTO scratch VALUES (1, 1, json_object('price', 3.00));
A: SELECT SQL_NO_CACHE kit, note FROM kits JOIN scratch USING (kit);
