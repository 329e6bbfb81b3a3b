"""Dates as people and search engines write them."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Literal

Period = Literal["day", "week", "month", "year"]

PERIOD_DAYS: dict[Period, int] = {"day": 1, "week": 7, "month": 31, "year": 365}
COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
COUNT = rf"\d{{1,4}}|an?|{'|'.join(COUNTS)}"
UNIT = r"(?:second|minute|hour|day|week|month|year)s?"
AGO = re.compile(rf"(?:(?:last|past) )?(?P<count>{COUNT})? ?(?P<unit>{UNIT}|(?<=\d)[hdwmy])(?: ago)?")
FORMATS = [
    *("%Y", "%Y %m", "%Y %m %d", "%d %m %Y", "%m %d %Y"),
    *(shape.format(month) for month in ("%b", "%B") for shape in ("{} %Y", "{} %d %Y", "%d {} %Y")),
]


def parse_date(text: str, today: date) -> date | None:
    """The first day of what the text names: "2024-03", "Mar 5, 2024", "3 weeks ago" or "6m"."""
    text = re.sub(r"^\w{3}, |[t ]\d\d:\d\d.*|(?<=\d)(st|nd|rd|th)\b", "", text.strip().lower())
    text = " ".join(re.sub(r"[-/.,_]", " ", text).split()).replace("sept ", "sep ")
    if text in ("today", "yesterday"):
        return today - timedelta(days=text == "yesterday")
    with suppress(ValueError):
        if ago := AGO.fullmatch(text):
            return _go_back(today, ago["count"] or "1", ago["unit"])
    readings = set()
    for shape in FORMATS:
        with suppress(ValueError):
            readings.add(datetime.strptime(text, shape).date())
    return readings.pop() if len(readings) == 1 else None  # 01/02/2024 is January to some, February to others


def period_since(since: date | None) -> Period | None:
    """The shortest period that reaches back this far, for engines that know no other date filter."""
    if since is None:
        return None
    age = (date.today() - since).days
    return next((period for period, days in PERIOD_DAYS.items() if age <= days), None)


def _go_back(today: date, count: str, unit: str) -> date:
    number = int(count) if count.isdigit() else COUNTS.index(count) + 1 if count in COUNTS else 1
    if unit.startswith(("second", "minute")):
        return today
    if unit[0] in "hdw":
        return today - timedelta(hours=number * {"h": 1, "d": 24, "w": 168}[unit[0]])
    year, month = divmod(today.year * 12 + today.month - 1 - number * (12 if unit[0] == "y" else 1), 12)
    return date(year, month + 1, min(today.day, calendar.monthrange(year, month + 1)[1]))
