-- A lost update, hiding in another order
-- Press "Try every order" to find the one that loses a debit.
-- Then add FOR UPDATE to both reads, and try again.
CREATE TABLE accounts (id int PRIMARY KEY, balance int);
INSERT INTO accounts VALUES (1, 100);

A: BEGIN;
A: SELECT balance FROM accounts WHERE id = 1 \gset
A: UPDATE accounts SET balance = :balance - 10 WHERE id = 1;
A: COMMIT;
B: BEGIN;
B: SELECT balance FROM accounts WHERE id = 1 \gset
B: UPDATE accounts SET balance = :balance - 10 WHERE id = 1;
B: COMMIT;
Check: SELECT balance = 80 AS both_debited FROM accounts;
