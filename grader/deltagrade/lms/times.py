"""Dates and times as people type them, and files that give one for each student."""

import re
import warnings
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from deltagrade.errors import InputError
from deltagrade.lms.adapters import adapters
from deltagrade.lms.people import Person, PersonColumns
from deltagrade.lms.tables import Row, Table, heading_key

Kind = Literal["time", "extension"]

_TIME_HEADING = re.compile("submi|time|date|due|deadline|until|exten")
# Of several columns with dates, these words single out the one that is meant.
_TELLING = {"time": ("submi",), "extension": ("exten|until|new", "due|deadline")}
# The months in German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "januar jänner janvier enero janeiro gennaio januari",
    "februar février febrero fevereiro febbraio februari",
    "märz mars marzo março maart",
    "april avril abril aprile",
    "mai mayo maio maggio mei",
    "juni juin junio junho giugno",
    "juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "dezember décembre diciembre dezembro dicembre december",
)
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_SPELLED_DATE = re.compile(r"\D*(\d\d?)\.? (?:de )?(\w+) (?:de )?(\d{4}),? (?:às )?(\d\d?:\d\d)")
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2\d{2,4}(?!\d)")


def zone_named(name: str) -> str:
    """The zone's proper name. Abbreviations such as EST are refused, for they ignore summer time."""
    zones = {zone.casefold(): zone for zone in available_timezones() if "/" in zone or zone == "UTC"}
    wanted = name.strip().replace(" ", "_").casefold()
    if wanted in zones:
        return zones[wanted]
    cities = sorted(zone for key, zone in zones.items() if key.endswith(f"/{wanted}"))
    example = cities[0] if cities else "Europe/London, America/New_York or UTC"
    raise InputError(f"{name!r} is not the name of a time zone. Write it like {example}.")


def parse_moment(text: str, zone: str | None = None, *, day_first: bool | None = None) -> datetime:
    """Reads a typed time, which has a zone only if the text states one. A date alone is that day's end."""
    if numeric := _NUMERIC_DATE.search(text):
        first, second = int(numeric[1]), int(numeric[3])
        if day_first is None and numeric[2] != "." and first != second and max(first, second) <= 12:
            raise InputError(f"{text!r} could have the day or the month first. Write it as YYYY-MM-DD HH:MM.")
        day_first = numeric[2] == "." if day_first is None else day_first
    day_first = bool(day_first and numeric)
    # dateutil follows POSIX, where UTC+2 is two hours behind.
    spelled = re.sub(r"(?i)\b(?:UTC|GMT)(?=[+-]\d)", "", " ".join(text.split()))
    if (date := _SPELLED_DATE.fullmatch(spelled.lower())) and date[2] in _MONTH_NUMBERS:
        spelled = f"{date[3]}-{_MONTH_NUMBERS[date[2]]}-{date[1]} {date[4]}"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            early, late = (
                parser.parse(spelled[:100], default=default, dayfirst=day_first, tzinfos=_abbreviations(zone))
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3, 23))
            )
        # What the text leaves out shows as a difference between the two defaults.
        if early.date() != late.date() or not 1970 < early.year < 9000:
            raise ValueError
        early.utcoffset()
    except (ValueError, ArithmeticError, Warning):
        raise InputError(f"{text!r} is not a whole date and time. Write it as YYYY-MM-DD HH:MM.") from None
    return early if early.hour == late.hour else early.replace(hour=23, minute=59)


def _abbreviations(zone: str | None) -> dict[str, int]:
    """Only the course's own, such as CET and CEST. Others mean different things in different places."""
    seasons = [datetime(datetime.now().year, month, 1, tzinfo=ZoneInfo(zone or "UTC")) for month in (1, 7)]
    offsets = {each.tzname() or "": each.utcoffset() for each in seasons}
    return {name: int(offset.total_seconds()) for name, offset in offsets.items() if offset is not None}


def times_in(table: Table, zone: str | None = None, kind: Kind = "time") -> list[tuple[Person, datetime]]:
    """When each student submitted or, for the kind `extension`, is due."""
    for header, below in table.possible_headers():
        people = PersonColumns(header)
        columns = [at for at, cell in enumerate(header.cells()) if _TIME_HEADING.search(heading_key(cell))]
        if people and columns:
            rows = below
            break
    else:
        raise InputError(f"{table.name} needs a header with the columns `student` and `time` (or `due`).")
    for adapter in adapters():
        if adapter.time_heading and (submitted := header.column(adapter.time_heading)) is not None:
            if kind == "extension":
                return adapter.deadlines_in(table, zone)
            return times_in_columns(table, people, rows, [submitted], zone)
    columns = [at for at in columns if any(re.search(r"\d\D+\d", row[at]) for row in rows)] or columns[:1]
    if [heading_key(header[at]) for at in columns] != ["date", "time"]:
        for telling in _TELLING[kind]:
            columns = [at for at in columns if re.search(telling, heading_key(header[at]))] or columns
        if len(columns) > 1:
            headings = " and ".join(repr(header[at]) for at in columns)
            raise table.error(header, f"both {headings} could be the time. Delete all but one.")
    return times_in_columns(table, people, rows, columns, zone)


def times_in_columns(
    table: Table, people: PersonColumns, rows: list[Row], columns: list[int], zone: str | None
) -> list[tuple[Person, datetime]]:
    """The person and time on each row that has a time, which may be spread over several columns."""
    texts = [" ".join(row[at] for at in columns).strip() for row in rows]
    dates = [match for text in texts if (match := _NUMERIC_DATE.search(text))]
    # One date that can be read in only one way settles the order for the whole file.
    orders = {int(date[1]) > 12 for date in dates if max(int(date[1]), int(date[3])) > 12}
    day_first = orders.pop() if len(orders) == 1 else None
    times = []
    for row, text in zip(rows, texts, strict=True):
        if text not in ("", "-"):
            if not str(person := people.read(row)):
                raise table.error(row, "it gives a time, but no student.")
            try:
                times.append((person, parse_moment(text, zone, day_first=day_first)))
            except InputError as error:
                raise table.error(row, str(error)) from None
    return times
