"""More themes for `innodb`: stored programs, views, the other kinds of index, and statements over several tables.

Each is its set-up, the statements to draw from, and the tables to read at the end.
"""

CHOICES = {
    "timing": ("BEFORE", "AFTER"),
    "new_row": ("INSERT", "UPDATE"),
    "effect": (
        "UPDATE totals SET qty = qty + 1 WHERE id = ROW.shop",
        "UPDATE totals SET qty = qty + ROW.qty WHERE id = ROW.shop",
        "INSERT INTO trail (qty) VALUES (ROW.qty)",
        "INSERT INTO totals VALUES (ifnull(ROW.shop, 5), 1) ON DUPLICATE KEY UPDATE qty = qty + 1",
        "SET @seen = (SELECT qty FROM totals WHERE id = ROW.shop)",
        "SELECT count(*) INTO @seen FROM totals WHERE id = ROW.shop{lock}",
        "IF ROW.qty > 3 THEN DELETE FROM totals WHERE id = ROW.shop; END IF",
        "IF EXISTS (SELECT 1 FROM totals WHERE id = ROW.shop AND qty > 3) THEN SIGNAL SQLSTATE '45000'; END IF",
    ),
    "step": (
        *["UPDATE slots SET qty = qty + 1 WHERE id = {argument}"] * 2,
        "SELECT qty INTO v FROM slots WHERE id = {argument}{lock}",
        "SET v = (SELECT qty FROM slots WHERE id = {argument})",
        "INSERT INTO slots VALUES ({argument}, {grp}, ifnull(v, 0))",
        "DELETE FROM slots WHERE id = {argument}",
        "IF v > {few} THEN {step}; ELSE {step}; END IF",
        "SELECT count(*) INTO v FROM slots WHERE grp = {grp}{lock}",
    ),
    "argument": ("a", "b"),
    "handler": (
        "",
        "",
        "DECLARE CONTINUE HANDLER FOR NOT FOUND SET v = -1;",
        "DECLARE CONTINUE HANDLER FOR 1062 SET @handled = 1062;",
        "DECLARE EXIT HANDLER FOR SQLEXCEPTION SET @handled = v;",
        "DECLARE CONTINUE HANDLER FOR SQLSTATE '40001', 3572 SET @handled = 0;",
    ),
    "frame": ("{step}; {step}", "{step}; {step}; {step}", "START TRANSACTION; {step}; {step}; COMMIT"),
    "word": ("'ant'", "'antler'", "'Anvil'", "'b'", "'bee'", "'beer'", "'cow'", "'dog'"),
    "joined": ("o.id = {id}", "o.id = {id} AND s.qty > {few}"),
    "digit": (0, 1, 2, 3),
}
ORDERS = (
    "CREATE TABLE orders (id int PRIMARY KEY, shop int, qty int NOT NULL, KEY (shop))",
    "INSERT INTO orders VALUES (10, 10, 1), (20, 20, 2), (30, 20, 3), (40, 30, 4), (50, 10, 5)",
)
SLOTS = (
    "CREATE TABLE slots (id int PRIMARY KEY, grp int, qty int NOT NULL, KEY by_grp (grp))",
    "INSERT INTO slots VALUES (10, 100, 1), (20, 200, 2), (30, 200, 3), (40, 400, 4)",
)

THEMES = {
    "triggers": (
        (
            *ORDERS,
            "CREATE TABLE totals (id int PRIMARY KEY, qty int NOT NULL)",
            "CREATE TABLE trail (id int AUTO_INCREMENT PRIMARY KEY, qty int)",
            "INSERT INTO totals VALUES (10, 1), (20, 2), (30, 3)",
            "CREATE TRIGGER one {timing} INSERT ON orders FOR EACH ROW {effect}",
            "CREATE TRIGGER two {timing} UPDATE ON orders FOR EACH ROW {effect}",
            "CREATE TRIGGER old {timing} DELETE ON orders FOR EACH ROW {effect}",
            "CREATE TRIGGER cap BEFORE {new_row} ON orders FOR EACH ROW SET NEW.qty = least(NEW.qty, 4)",
        ),
        (
            *["INSERT INTO orders VALUES ({new}, {parent}, {n})"] * 2,
            "INSERT IGNORE INTO orders VALUES ({new}, {parent}, {n}), ({id}, {parent}, {n})",
            "INSERT INTO orders VALUES ({id}, {parent}, {n}) ON DUPLICATE KEY UPDATE qty = {n}",
            "REPLACE INTO orders VALUES ({id}, {parent}, {n})",
            *["UPDATE orders SET qty = {n} WHERE id = {id}", "DELETE FROM orders WHERE id = {id}"],
            "UPDATE orders SET qty = qty + 1 WHERE id {op} {id}",
            "UPDATE totals SET qty = qty + 1 WHERE id = {id}",
            "SELECT * FROM totals WHERE id = {id}{lock}",
            "SELECT @seen, last_insert_id()",
        ),
        ("orders", "totals", "trail"),
    ),
    "procedures": (
        (
            *SLOTS,
            *(
                f"CREATE PROCEDURE {name}(a int, b int) BEGIN DECLARE v int; {{handler}} {{frame}}; END"
                for name in "pq"
            ),
            "CREATE PROCEDURE r(a int, OUT b int) BEGIN DECLARE v int; SET b = a + 10; CALL p(a, b); {step}; END",
        ),
        (
            *["CALL p({id}, {id})", "CALL q({id}, {id})"] * 2,
            "CALL r({id}, @out)",
            "UPDATE slots SET qty = {n} WHERE id = {id}",
            "SELECT * FROM slots WHERE id = {id}{lock}",
            "SELECT @handled, @out",
        ),
        ("slots",),
    ),
    "functions": (
        (
            *SLOTS,
            *ORDERS,
            "CREATE FUNCTION f(a int, b int) RETURNS int DETERMINISTIC BEGIN DECLARE v int; {step}; RETURN v; END",
            "CREATE FUNCTION g(a int) RETURNS int READS SQL DATA RETURN (SELECT qty FROM slots WHERE id = a)",
        ),
        (
            *["SELECT f({id}, {id}) AS f", "SELECT g({id}) AS g", "SET @v = g({id})", "DO f({id}, {id})"],
            "SELECT id, g(shop) AS g FROM orders WHERE id {op} {id} ORDER BY id{lock}",
            "UPDATE orders SET qty = ifnull(f(shop, {id}), 0) WHERE id = {id}",
            "UPDATE orders SET qty = ifnull(g(shop), 0) WHERE id = {id}",
            "INSERT INTO orders VALUES ({new}, g({id}), {n})",
            "UPDATE slots SET qty = {n} WHERE id = {id}",
            "UPDATE slots SET qty = g({id}) WHERE id = {id}",
        ),
        ("slots", "orders"),
    ),
    "views": (
        (
            *SLOTS,
            "CREATE VIEW stocked AS SELECT id, grp, qty, qty * 2 AS twice FROM slots WHERE qty > 1",
            "CREATE VIEW renamed (k, n) AS SELECT id, qty FROM slots",
            "CREATE VIEW nested AS SELECT id, twice FROM stocked WHERE id < 40",
            "CREATE VIEW first AS SELECT * FROM slots ORDER BY id LIMIT 1",
            "CREATE VIEW summed AS SELECT count(*) AS slots, sum(qty) AS qty FROM slots",
        ),
        (
            *["SELECT * FROM stocked WHERE {by_id} ORDER BY id{way}{lock}"] * 2,
            "SELECT * FROM stocked WHERE grp = {grp}{lock}",
            "SELECT * FROM renamed ORDER BY k{way} LIMIT {few}{lock}",
            "SELECT * FROM nested WHERE id = {id}{lock}",
            *["SELECT * FROM summed{lock}", "SELECT * FROM first{lock}"],
            "UPDATE stocked SET qty = twice WHERE {by_id}",
            "UPDATE renamed SET n = {n} WHERE k = {id}",
            "DELETE FROM stocked WHERE id = {id}",
            "INSERT INTO renamed VALUES ({new}, {n})",
            "INSERT INTO slots VALUES ({new}, {grp}, {n})",
        ),
        ("slots",),
    ),
    "index kinds": (
        (
            "CREATE TABLE words (id int PRIMARY KEY, word varchar(9), grp int, qty int NOT NULL, "
            "twice int AS (qty * 2), "
            "KEY by_start (word(3)), KEY by_grp (grp DESC), KEY by_twice (twice), KEY by_sum ((qty + 100)))",
            "INSERT INTO words (id, word, grp, qty) VALUES "
            "(10, 'ant', 100, 1), (20, 'antler', 200, 2), (30, 'beer', 200, 3), (40, 'cow', NULL, 4)",
        ),
        (
            "SELECT * FROM words FORCE INDEX (by_start) WHERE word = {word}{lock}",
            "SELECT id FROM words FORCE INDEX (by_start) WHERE word {op} {word}{lock}",
            "SELECT * FROM words FORCE INDEX (by_start) WHERE word LIKE 'an%'{lock}",
            *["SELECT * FROM words FORCE INDEX (by_grp) WHERE {one_range} ORDER BY grp DESC{lock}"] * 2,
            "SELECT * FROM words FORCE INDEX (by_grp) WHERE grp {op} {grp} ORDER BY grp LIMIT {few}{lock}",
            "SELECT * FROM words WHERE twice = {n}{lock}",
            "UPDATE words SET grp = {grp} WHERE qty + 100 = 10{n}",
            *["INSERT INTO words (id, word, grp, qty) VALUES ({new}, {word}, {grp}, {n})"] * 3,
            "UPDATE words SET word = {word}, qty = {n} WHERE id = {id}",
            "DELETE FROM words WHERE word = {word}",
        ),
        ("words",),
    ),
    "several tables": (
        (
            *ORDERS,
            "CREATE TABLE shops (id int PRIMARY KEY, qty int NOT NULL)",
            "INSERT INTO shops VALUES (10, 1), (20, 2), (30, 3)",
        ),
        (
            *["SELECT o.id FROM orders o JOIN shops s ON s.id = o.shop WHERE {joined} ORDER BY o.id{lock}"] * 2,
            "SELECT o.id FROM shops s STRAIGHT_JOIN orders o ON s.id = o.shop WHERE s.id = {id} ORDER BY o.id{lock}",
            "SELECT * FROM orders o LEFT JOIN shops s ON s.id = o.shop WHERE o.id {op} {id} ORDER BY o.id{lock}",
            "UPDATE orders o JOIN shops s ON s.id = o.shop SET o.qty = {n}, s.qty = {n} WHERE {joined}",
            "UPDATE orders o JOIN shops s ON s.id = o.shop SET o.qty = s.qty WHERE {joined}",
            "DELETE o, s FROM orders o JOIN shops s ON s.id = o.shop WHERE o.id = {id}",
            "UPDATE shops SET qty = {n} WHERE id IN (SELECT shop FROM orders WHERE id = {id})",
            "INSERT INTO orders VALUES ({new}, {parent}, {n})",
            "UPDATE shops SET qty = qty + 1 WHERE id = {id}",
        ),
        ("shops", "orders"),
    ),
    "index merges": (
        (
            "CREATE TABLE cells (id int PRIMARY KEY, x int, y int, qty int NOT NULL, KEY (x), KEY (y))",
            "INSERT INTO cells VALUES " + ", ".join(f"({n}, {n % 6}, {n // 6}, 0)" for n in range(42)),
        ),
        (
            *["SELECT * FROM cells WHERE x = {digit} AND y = {digit}{mode}"] * 2,
            "UPDATE cells SET qty = qty + 1 WHERE x = {digit} AND y = {digit}",
            "SELECT * FROM cells WHERE x = {digit} OR y = {digit} ORDER BY qty, id{mode}",
            "UPDATE cells SET qty = qty + 1 WHERE x = {digit} OR id = {id}",
            "UPDATE cells SET qty = qty + 1 WHERE id = {id}",
        ),
        ("cells",),
    ),
}
