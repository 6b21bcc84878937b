"""The functions on dates and times. The time zone is always UTC."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from operator import methodcaller

from lesson_engine.dialects.innodb.sql import values
from lesson_engine.dialects.innodb.sql.conversions import as_moment, as_number, as_string, as_time, cast, whole
from lesson_engine.dialects.innodb.sql.library.functions import Library, fixed_integer
from lesson_engine.dialects.innodb.sql.values import BIGINT, DATE, EXACT, STRING, ZERO_DATE, is_float, scale
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import constant, is_known, strict
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.types import Type
from lesson_engine.sql.values import moments
from lesson_engine.sql.values.intervals import DAY, MICROSECONDS_IN, MONTHS_IN, SECOND, Interval

_SPANS = {**MICROSECONDS_IN, "day": DAY, "week": 7 * DAY}
_ORIGIN = datetime(2000, 1, 1)
_DAYS_BEFORE_ORIGIN = 730_485
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_PARTS: dict[str, Callable[[datetime], Value]] = {
    "year": lambda at: at.year,
    "quarter": lambda at: (at.month + 2) // 3,
    "month": lambda at: at.month,
    "day": lambda at: at.day,
    "dayofmonth": lambda at: at.day,
    "dayofyear": lambda at: at.timetuple().tm_yday,
    "dayofweek": lambda at: at.isoweekday() % 7 + 1,
    "weekday": lambda at: at.weekday(),
    "week": lambda at: int(at.strftime("%U")),
    "weekofyear": lambda at: at.isocalendar().week,
}
_FORMATS: dict[str, Callable[[datetime], str]] = {
    **{ours: methodcaller("strftime", f"%{code}") for ours, code in zip("ymdHhisSfjw", "ymdHIMSSfjw", strict=True)},
    "Y": lambda at: f"{at.year:04}",
    "c": lambda at: str(at.month),
    "e": lambda at: str(at.day),
    "k": lambda at: str(at.hour),
    "l": lambda at: str(at.hour % 12 or 12),
    "p": lambda at: "PM" if at.hour >= 12 else "AM",
    "T": lambda at: at.strftime("%H:%M:%S"),
    "M": lambda at: _MONTHS[at.month - 1],
    "b": lambda at: _MONTHS[at.month - 1][:3],
    "W": lambda at: _WEEKDAYS[at.weekday()],
    "a": lambda at: _WEEKDAYS[at.weekday()][:3],
    "%": lambda at: "%",
}
_READ_AS = {"i": "M", "s": "S", "c": "m", "e": "d", "k": "H", "h": "I", "M": "B", "T": "H:%M:%S"}
"""Python's code for each of STR_TO_DATE's that it spells differently."""


def _civil(moment: int) -> datetime:
    if moment == ZERO_DATE:
        raise not_modelled("the parts of the date 0000-00-00")
    return _ORIGIN + timedelta(microseconds=moment)


def _of_date(function: Callable[[datetime], Value], type: Type = BIGINT) -> Callable[[Bound], Bound]:
    return lambda moment: strict(type, lambda value: function(_civil(value)), [as_moment(moment)])


def _of_time(unit: int, cycle: int) -> Callable[[Bound], Bound]:
    return lambda time: strict(BIGINT, lambda span: abs(span) // unit % cycle, [as_time(time)])


def _shift(sign: int) -> Callable[[Bound, Bound, Bound], Bound]:
    def build(start: Bound, amount: Bound, unit_name: Bound) -> Bound:
        unit, given = unit_name.value, start
        amount = cast(amount, BIGINT) if amount.type.category == "S" else as_number(amount)
        if is_float(amount.type) and unit == "second":
            raise not_modelled("an interval of seconds that is a float")
        start = as_moment(start)
        if given.type.category == "S" and not is_known(given):
            raise not_modelled("date arithmetic on a string that varies; CAST it to DATETIME")
        is_date = start.type == DATE or (given.type.category == "S" and len(str(given.value).strip()) <= 10)
        digits = 6 if unit == "microsecond" else min(scale(amount.type), 6) if unit == "second" else 0
        digits = max(digits, scale(start.type))
        digits = 6 if digits and given.type.category == "S" else digits

        def shifted(moment: int, count: Value) -> int:
            if unit in MONTHS_IN:
                return moments.shift(moment, Interval(months=sign * whole(count) * MONTHS_IN[unit]))
            span = whole(count * SECOND) if unit == "second" else whole(count) * _SPANS[unit]
            return moments.checked_timestamp(moment + sign * span)

        type = DATE if is_date and _SPANS.get(unit, DAY) >= DAY else values.datetime(digits)
        return strict(type, shifted, [start, amount])

    return build


def _difference(unit: Bound, start: Bound, end: Bound) -> Bound:
    def count(one: int, other: int) -> int:
        if unit.value in _SPANS:
            return int(EXACT.divide(other - one, _SPANS[unit.value]))
        first, last = sorted((_civil(one), _civil(other)))
        months = (last.year - first.year) * 12 + last.month - first.month
        months -= (last.day, last.time()) < (first.day, first.time())
        return months // MONTHS_IN[str(unit.value)] * (1 if other > one else -1)

    return strict(BIGINT, count, [as_moment(start), as_moment(end)])


def _days_between(end: Bound, start: Bound) -> Bound:
    return strict(BIGINT, lambda one, other: one // DAY - other // DAY, [as_moment(end), as_moment(start)])


def _time_between(end: Bound, start: Bound) -> Bound:
    sides = [side if side.type.category == "T" else as_moment(side) for side in (end, start)]

    def between(one: int, other: int) -> int:
        if abs(one - other) >= 839 * 3600 * SECOND or sides[0].type.category != sides[1].type.category:
            raise not_modelled("a TIMEDIFF of more than 838 hours, or of a time and a date")
        return one - other

    return strict(values.time(max(scale(side.type) for side in sides)), between, sides)


def _format(moment: Bound, picture: Bound) -> Bound:
    def formatted(value: int, text: str) -> str:
        if unknown := set(re.findall("%(.)", text)) - _FORMATS.keys():
            raise not_modelled(f"%{min(unknown)} in a date's format")
        return re.sub("%(.)", lambda code: _FORMATS[code[1]](_civil(value)), text)

    return strict(STRING, formatted, [as_moment(moment), as_string(picture)])


def _str_to_date(text: Bound, picture: Bound) -> Bound:
    codes = re.findall("%(.)", str(picture.value)) if is_known(picture) else []
    if not all(set(codes) & set(needed) for needed in ("Yy", "mcMb", "de")) or len(set(codes)) < len(codes):
        raise not_modelled("STR_TO_DATE with a format that varies, or that lacks the year, the month or the day")
    pattern = re.sub("%(.)", lambda code: "%" + _READ_AS.get(code[1], code[1]), picture.value)

    def read(typed: str) -> int:
        try:
            return (datetime.strptime(typed, pattern) - _ORIGIN) // timedelta(microseconds=1)
        except (ValueError, re.error):
            raise not_modelled("STR_TO_DATE of a string that does not fit its format exactly") from None

    type = values.datetime(6 * ("f" in codes)) if set(codes) & set("HhkisST") else DATE
    return strict(type, read, [as_string(text)])


def _from_unixtime(seconds: Bound, picture: Bound | None = None) -> Bound:
    def moment(value: Value) -> int | None:
        return moments.UNIX_EPOCH + whole(value * SECOND) if 0 <= value < 32_536_771_200 else None

    number = as_number(seconds)
    result = strict(values.datetime(6 if is_float(number.type) else min(scale(number.type), 6)), moment, [number])
    return _format(result, picture) if picture else result


def _unix_timestamp(given: Bound) -> Bound:
    moment = as_moment(given)
    digits = scale(moment.type)

    def seconds(value: int) -> Value:
        since = max(value - moments.UNIX_EPOCH, 0)
        return EXACT.divide(since, SECOND) if digits else since // SECOND

    return strict(values.decimal(digits) if digits else BIGINT, seconds, [moment])


def _last_day(at: datetime) -> int:
    return moments.day_number(at.year, at.month, moments.days_in_month(at.year, at.month)) * DAY


FUNCTIONS: Library = {
    **{name: (1, 1, _of_date(part)) for name, part in _PARTS.items()},
    "hour": (1, 1, _of_time(3600 * SECOND, 839)),
    "minute": (1, 1, _of_time(60 * SECOND, 60)),
    "second": (1, 1, _of_time(SECOND, 60)),
    "microsecond": (1, 1, _of_time(1, SECOND)),
    "monthname": (1, 1, _of_date(_FORMATS["M"], STRING)),
    "dayname": (1, 1, _of_date(_FORMATS["W"], STRING)),
    "last_day": (1, 1, _of_date(_last_day, DATE)),
    "to_days": (1, 1, _of_date(lambda at: (at - _ORIGIN).days + _DAYS_BEFORE_ORIGIN)),
    "date": (1, 1, lambda moment: cast(moment, DATE)),
    "time": (1, 1, as_time),
    "timestamp": (1, 1, lambda moment: cast(moment, values.datetime(scale(as_moment(moment).type)))),
    "time_to_sec": (1, 1, lambda time: strict(BIGINT, lambda span: int(EXACT.divide(span, SECOND)), [as_time(time)])),
    "date_add": (3, 3, _shift(1)),
    "date_sub": (3, 3, _shift(-1)),
    "timestampdiff": (3, 3, _difference),
    "datediff": (2, 2, _days_between),
    "timediff": (2, 2, _time_between),
    "date_format": (2, 2, _format),
    "str_to_date": (2, 2, _str_to_date),
    "from_unixtime": (1, 2, _from_unixtime),
    "unix_timestamp": (1, 1, _unix_timestamp),
}


def clock(name: str, now: int, arguments: list[Bound]) -> Bound:
    if name in ("curdate", "current_date", "utc_date"):
        return constant(DATE, now // DAY * DAY)
    digits = fixed_integer(arguments[0], "the precision of a time") if arguments else 0
    if not 0 <= digits <= 6:
        raise not_modelled("a time with more than six digits after the point")
    moment = constant(values.datetime(digits), now - now % 10 ** (6 - digits))
    if name in ("curtime", "current_time", "utc_time"):
        return as_time(moment)
    return _unix_timestamp(moment) if name == "unix_timestamp" else moment
