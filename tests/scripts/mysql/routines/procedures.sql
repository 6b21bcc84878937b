CREATE TABLE accounts (id int PRIMARY KEY, balance decimal(8, 2) NOT NULL, CHECK (balance >= 0));
INSERT INTO accounts VALUES (1, 100), (2, 50);
CREATE PROCEDURE transfer(source int, target int, amount decimal(8, 2), OUT outcome varchar(80))
BEGIN
  DECLARE EXIT HANDLER FOR SQLEXCEPTION
  BEGIN
    GET DIAGNOSTICS CONDITION 1 @state = RETURNED_SQLSTATE, @number = MYSQL_ERRNO, outcome = MESSAGE_TEXT;
    ROLLBACK;
  END;
  START TRANSACTION;
  UPDATE accounts SET balance = balance + amount WHERE id = target;
  UPDATE accounts SET balance = balance - amount WHERE id = source;
  COMMIT;
  SET outcome = 'done';
END;
CREATE PROCEDURE each_alone()
BEGIN
  INSERT INTO accounts VALUES (3, 1);
  INSERT INTO accounts VALUES (4, 1), (1, 1);
END;
CREATE PROCEDURE total(INOUT so_far decimal(8, 2))
BEGIN
  DECLARE done bool DEFAULT false;
  DECLARE one decimal(8, 2);
  DECLARE every_account CURSOR FOR SELECT balance FROM accounts ORDER BY id FOR UPDATE;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = true;
  OPEN every_account;
  adding: LOOP
    FETCH every_account INTO one;
    CASE WHEN done THEN LEAVE adding; WHEN one < 5 THEN ITERATE adding; ELSE SET so_far = so_far + one; END CASE;
  END LOOP;
  CLOSE every_account;
  SELECT so_far, done;
END;
CREATE PROCEDURE strict_insert(n int)
BEGIN
  DECLARE taken CONDITION FOR 1062;
  DECLARE EXIT HANDLER FOR taken RESIGNAL SET MESSAGE_TEXT = 'that id is taken';
  REPEAT INSERT INTO accounts VALUES (n, 0); SET n = n - 1; UNTIL n = 0 END REPEAT;
END;
CREATE PROCEDURE for_ever() CALL for_ever();
CREATE PROCEDURE nothing() BEGIN END;

A: BEGIN;
A: SELECT * FROM accounts WHERE id = 1 FOR UPDATE;
A: INSERT INTO accounts VALUES (8, 0), (9, 0);
B: CALL transfer(1, 2, 10, @outcome);
A: UPDATE accounts SET balance = 0 WHERE id = 2;
B: SELECT @outcome, @state, @number;
A: ROLLBACK;
B: CALL transfer(1, 2, 500, @outcome);
B: SELECT @outcome, @state, @number;
B: CALL transfer(1, 2, 10, @outcome);
B: CALL each_alone();
B: SET @sum = 1;
B: CALL total(@sum);
B: SELECT @sum, @outcome;
B: CALL strict_insert(5);
B: CALL nothing;
B: CALL for_ever();
B: CALL total(1);
B: CALL total();
B: CALL missing();
B: PREPARE lookup FROM 'SELECT balance FROM accounts WHERE id = ? FOR UPDATE';
B: SET @id = 2;
B: EXECUTE lookup USING @id;
B: DEALLOCATE PREPARE lookup;
B: SELECT * FROM accounts ORDER BY id;
