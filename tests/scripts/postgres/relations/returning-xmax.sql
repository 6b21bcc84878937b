CREATE TABLE sales (id int, zone int, units int, PRIMARY KEY (id, zone)) PARTITION BY LIST (zone);
CREATE TABLE north PARTITION OF sales FOR VALUES IN (1);
CREATE TABLE south (units int, zone int NOT NULL, id int NOT NULL);
ALTER TABLE sales ATTACH PARTITION south FOR VALUES IN (2);

A: INSERT INTO sales VALUES (1, 1, 0) ON CONFLICT (id, zone) DO UPDATE SET units = 1 RETURNING xmax = 0;
A: INSERT INTO sales VALUES (1, 2, 0) ON CONFLICT (id, zone) DO UPDATE SET units = 1 RETURNING xmax = 0;
A: INSERT INTO north VALUES (1, 1, 0) RETURNING xmax = 0;
A: UPDATE sales SET units = 2 RETURNING xmax = 0;
