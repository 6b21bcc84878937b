-- Notifications go out at the commit, once each, and a listener hears them only between transactions.
B: LISTEN news;
A: BEGIN;
A: NOTIFY news, 'one';
A: SELECT pg_notify('news', 'one');
A: SAVEPOINT s;
A: NOTIFY news, 'undone';
A: ROLLBACK TO s;
A: NOTIFY other;
B: BEGIN;
A: COMMIT;
B: SELECT pg_notification_queue_usage() < 0.001;
B: COMMIT;
B: UNLISTEN *;
A: NOTIFY news;
B: SELECT 1;
