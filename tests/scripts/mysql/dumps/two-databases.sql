/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!50503 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE, TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
SET @@SESSION.SQL_LOG_BIN= 0;
SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5';
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `archive` /*!40100 DEFAULT CHARACTER SET latin1 */;
CREATE TABLE `archive`.`books` (`id` int NOT NULL, `title` varchar(20), PRIMARY KEY (`id`));
DROP DATABASE IF EXISTS `lending`;
CREATE DATABASE `lending` /*!80016 DEFAULT ENCRYPTION='N' */;
USE `lending`;
DROP TABLE IF EXISTS `books`;
CREATE TABLE `books` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `shelf_id` int NOT NULL,
  `title` varchar(20) COLLATE utf8mb4_bin NOT NULL DEFAULT '' COMMENT 'As printed',
  `lent` datetime NOT NULL DEFAULT '0000-00-00 00:00:00',
  PRIMARY KEY (`id`) USING BTREE,
  FULLTEXT KEY `words` (`title`),
  CONSTRAINT `on_shelf` FOREIGN KEY (`shelf_id`) REFERENCES `shelves` (`id`),
  CONSTRAINT `titled` CHECK ((`title` <> _utf8mb4'')) /*!80016 NOT ENFORCED */
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 ROW_FORMAT=DYNAMIC;
LOCK TABLES `books` WRITE;
/*!40000 ALTER TABLE `books` DISABLE KEYS */;
INSERT INTO `books` VALUES (0,1,'It\'s; zero','0000-00-00 00:00:00'),(2,1,'Two','2024-01-31 10:00:00');
/*!40000 ALTER TABLE `books` ENABLE KEYS */;
UNLOCK TABLES;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`app`@`%`*/ /*!50003 TRIGGER `kept` BEFORE DELETE ON `books` FOR EACH ROW BEGIN
  INSERT INTO archive.books VALUES (OLD.id, OLD.title);
END */;;
DELIMITER ;
/*!50001 CREATE VIEW `shelved` AS SELECT 1 AS `id`, 1 AS `room`*/;
CREATE TABLE `shelves` (`id` int NOT NULL, `room` bit(1) DEFAULT b'1', PRIMARY KEY (`id`));
INSERT INTO `shelves` VALUES (1,_binary '\0');
/*!50001 DROP VIEW IF EXISTS `shelved`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`app`@`%` SQL SECURITY DEFINER */
/*!50001 VIEW `shelved` AS select `lending`.`b`.`id` AS `id`,(`s`.`room` + 0) AS `room` from (`books` `b` join `shelves` `s` on((`s`.`id` = `b`.`shelf_id`))) */;
/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;

A: SELECT database(), @@foreign_key_checks;
A: SELECT * FROM books ORDER BY id;
A: SELECT * FROM shelved ORDER BY id;
A: INSERT INTO books (shelf_id, lent) VALUES (7, '2024-01-01');
A: BEGIN;
A: DELETE FROM lending.books WHERE id = 2;
B: USE archive;
B: SELECT * FROM books FOR UPDATE;
A: COMMIT;
B: SELECT * FROM shelves;
B: DROP DATABASE archive;
B: SELECT * FROM books;
