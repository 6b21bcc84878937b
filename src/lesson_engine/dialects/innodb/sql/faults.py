"""An error as a client or a handler meets it. What the shared planner rejects is put in MySQL's words here."""

from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.executor.plan import NameFault
from lesson_engine.sql.errors import Fault, NotModelled, SqlError

_STATES = {
    "01000": (1265, 1642),
    "02000": (1329,),
    "20000": (1339,),
    "21000": (1222, 1241, 1242),
    "21S01": (1136,),
    "22001": (1406,),
    "22003": (1264, 1690),
    "22004": (1138,),
    "22007": (1292,),
    "22012": (1365,),
    "23000": (1048, 1052, 1062, 1451, 1452),
    "24000": (1325, 1326),
    "25001": (1568,),
    "25006": (1792,),
    "2F005": (1321,),
    "3D000": (1046,),
    "40001": (1213,),
    "42000": (1049, 1061, 1064, 1066, 1067, 1068, 1071, 1072, 1075, 1091, 1110, 1172, 1176, 1231, 1304, 1305, 1318),
    "42S01": (1050,),
    "42S02": (1051, 1109, 1146),
    "42S21": (1060,),
    "42S22": (1054,),
    "70100": (1317,),
}


def sqlstate(error: MysqlError) -> str:
    return error.state or next((state for state, codes in _STATES.items() if int(error.code) in codes), "HY000")


_CLAUSES = {
    "WHERE": "where clause",
    "ORDER BY": "order clause",
    "GROUP BY": "group statement",
    "HAVING": "having clause",
    "JOIN/ON": "on clause",
}
_FAULTS: dict[Fault | None, ER] = {
    "repeated alias": ER.NONUNIQ_TABLE,
    "unknown alias": ER.BAD_TABLE_ERROR,
    "unknown alias to lock": ER.UNRESOLVED_TABLE_LOCK,
    "star without tables": ER.NO_TABLES_USED,
    "misplaced aggregate": ER.INVALID_GROUP_FUNC_USE,
    "subquery of many rows": ER.SUBQUERY_NO_1_ROW,
    "branches of unequal width": ER.WRONG_NUMBER_OF_COLUMNS_IN_SELECT,
}


def reworded(error: SqlError) -> MysqlError:
    """Where MySQL's own answer is not known, or it might accept the statement, the model refuses."""
    at = error.position
    if isinstance(error, MysqlError):
        return error
    if isinstance(error, NameFault) and error.column:
        kind = ER.NON_UNIQ_ERROR if error.code == "42702" else ER.BAD_FIELD_ERROR
        return kind(error.column, _CLAUSES.get(error.clause, "field list"), position=at)
    if error.fault == "subquery of many columns":
        return ER.OPERAND_COLUMNS(1, position=at)
    if error.fault in _FAULTS:
        return _FAULTS[error.fault](error.subject, position=at)
    raise NotModelled(f"The model cannot run this as MySQL would: {error.message}.", position=at)
