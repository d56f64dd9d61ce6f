"""The deadline and what missing it costs. Applied when marks are read, so a change needs no regrade."""

from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Literal
from zoneinfo import ZoneInfo

from msgspec import Struct

Period = Literal["day", "hour"]
_LENGTHS = {"day": timedelta(days=1), "hour": timedelta(hours=1)}


class Lateness(StrEnum):
    """Whether work was late. The values are those of the `late` column in grades.csv."""

    NOT_LATE = ""
    LATE = "late"
    TIME_UNKNOWN = "late, time unknown"


class LatePolicy(Struct, frozen=True):
    """A deadline, and the penalty for missing it."""

    due: datetime
    zone: str
    """Also the zone of every time that comes without one."""
    percent: float = 0
    """Deducted for each period begun."""
    per: Period = "day"
    of: Literal["maximum", "earned"] = "maximum"
    cap: float = 100
    """The most that is deducted, in percent."""
    grace_minutes: float = 0

    @property
    def deducts(self) -> bool:
        return bool(self.percent and self.cap)

    def instant(self, moment: datetime) -> datetime:
        """The moment in UTC, because Python subtracts two times of one zone by the clock face."""
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(self.zone)).astimezone(UTC)

    def shown(self, moment: datetime) -> str:
        local = self.instant(moment).astimezone(ZoneInfo(self.zone))
        return f"{local:%Y-%m-%d %H:%M %Z}"

    def periods_late(self, submitted: datetime, due: datetime) -> int:
        """How many days or hours have begun since `due`; 0 within the grace period."""
        # A deadline of 23:59 includes 23:59:30, as it does on the student's clock.
        delay = self.instant(submitted).replace(second=0, microsecond=0) - self.instant(due)
        if delay <= timedelta(minutes=self.grace_minutes):
            return 0
        if self.per == "day":  # Days end at the deadline's hour, even when the clocks change.
            zone = ZoneInfo(self.zone)
            start = self.instant(due)
            delay = (start + delay).astimezone(zone) - start.astimezone(zone)
        return max(1, -(-delay // _LENGTHS[self.per]))

    def penalty_in_words(self, percent: float) -> str:
        return f"{percent:g}% of the {'maximum' if self.of == 'maximum' else 'mark'}"

    def in_words(self) -> str:
        rule = f"{self.penalty_in_words(self.percent)} per {self.per} begun"
        rule += f", at most {self.cap:g}%" if self.cap < 100 else ""
        rule += f", after {self.grace_minutes:g} minutes' grace" if self.grace_minutes else ""
        loss = rule if self.percent else "nothing"
        return f"Due {self.shown(self.due)} ({self.zone}); late work loses {loss}."
