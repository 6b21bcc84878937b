CREATE TABLE tickets (id int NOT NULL, night text NOT NULL, buyer text) PARTITION BY LIST (night);
CREATE TABLE friday PARTITION OF tickets FOR VALUES IN ('Friday');
CREATE TABLE saturday PARTITION OF tickets FOR VALUES IN ('Saturday');
INSERT INTO tickets VALUES (1, 'Friday', 'Ada'), (2, 'Saturday', 'Ben');
