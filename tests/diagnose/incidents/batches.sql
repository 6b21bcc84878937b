CREATE TABLE hits (page int PRIMARY KEY, total int NOT NULL);
INSERT INTO hits VALUES (1, 0), (2, 0), (3, 0);
C: BEGIN;
C: UPDATE hits SET total = 1 WHERE page = 2;
A: INSERT INTO hits VALUES (1, 1), (2, 1), (3, 1) ON CONFLICT (page) DO UPDATE SET total = hits.total + 1;
B: INSERT INTO hits VALUES (3, 1), (2, 1), (1, 1) ON CONFLICT (page) DO UPDATE SET total = hits.total + 1;
C: ROLLBACK;
