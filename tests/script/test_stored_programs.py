import pytest

from lesson_engine.script.reader import read_script
from lesson_engine.sql.errors import Refusal

PROGRAMS = [
    "CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW SET NEW.end = if(NEW.begin, 1, 2)",
    "create trigger t before insert on a for each row if (NEW.n) then set @a = 1; elseif 2 then set @a = 2; end if",
    "CREATE DEFINER=`app`@`%` PROCEDURE p(begin int)\nouter_block: BEGIN\nl:LOOP LEAVE l; END LOOP l; END outer_block",
    "CREATE FUNCTION f() RETURNS int BEGIN SET @a = CASE WHEN 1 THEN repeat('a', 2) END; RETURN 1; END",
    "CREATE PROCEDURE p() BEGIN CASE 1 WHEN 1 THEN DO 1; ELSE BEGIN END; END CASE; SELECT begin, end FROM a; END",
    "CREATE PROCEDURE p() REPEAT DROP TABLE IF EXISTS a; WHILE 0 DO DO 1; END WHILE; UNTIL 1 END REPEAT",
    "/*!50003 CREATE*/ /*!50003 TRIGGER t AFTER INSERT ON a FOR EACH ROW BEGIN /* it's */ SET @a = '*/'; END */",
]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    "wrapping", ["{};", "DELIMITER $$\n{}$$\ndelimiter ;", "DELIMITER //\n{}; //\nDELIMITER ;", "DELIMITER ;;\n{} ;;"]
)
def test_a_body_is_part_of_one_statement(program, wrapping):
    script = read_script(wrapping.format(program) + "\nA: BEGIN;\nB: SELECT 1;", "mysql")
    assert [item.text for item in script.setup] == [program]
    assert [item.text for item in script.items] == ["BEGIN", "SELECT 1"]


def test_a_block_that_never_ends_is_named():
    with pytest.raises(Refusal, match="has no END") as refused:
        read_script("SELECT 1;\nCREATE PROCEDURE p() BEGIN DO 1;\nA: CALL p();", "mysql")
    assert refused.value.line == 2
