"""Time zones for cells. The worker can open no file, so it asks the host for each zone's rules."""

import base64
import io
import zoneinfo
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from typing import Any


def read_rules(name: str) -> str | None:
    """Runs in the host. `name` comes from a cell, so it must be on tzdata's own list."""
    from importlib.resources import files  # Slow to import, and the worker has no use for it.

    if name not in files("tzdata").joinpath("zones").read_text("ascii").split():
        return None
    return base64.b64encode(files("tzdata").joinpath("zoneinfo", *name.split("/")).read_bytes()).decode()


def zone_class(fetch_rules: Callable[[str], str | None]) -> type:
    """A cell's `ZoneInfo`. The real class would let it feed bytes of its own to a parser written in C."""
    known: dict[str, Any] = {}

    class ZoneInfo(tzinfo):
        key: str
        _zone: zoneinfo.ZoneInfo

        def __new__(cls, key: str) -> "ZoneInfo":
            key = str.__str__(key)
            if key not in known:
                if not (rules := fetch_rules(key[:100])):
                    raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
                zone = super().__new__(cls)
                zone.key, zone._zone = (
                    key,
                    zoneinfo.ZoneInfo.from_file(io.BytesIO(base64.b64decode(rules)), key),
                )
                known[key] = zone
            found: ZoneInfo = known[key]
            return found

        def utcoffset(self, moment: datetime | None, /) -> timedelta | None:
            return self._zone.utcoffset(None if moment is None else _real(moment))

        def dst(self, moment: datetime | None, /) -> timedelta | None:
            return self._zone.dst(None if moment is None else _real(moment))

        def tzname(self, moment: datetime | None, /) -> str | None:
            return self._zone.tzname(None if moment is None else _real(moment))

        def fromutc(self, moment: datetime, /) -> datetime:
            return self._zone.fromutc(_real(moment).replace(tzinfo=self._zone)).replace(tzinfo=self)

        def __reduce__(self) -> tuple[type, tuple[str]]:
            return ZoneInfo, (self.key,)

        def __str__(self) -> str:
            return self.key

        def __repr__(self) -> str:
            return repr(self._zone)

    return ZoneInfo


def _real(moment: object) -> datetime:
    """A lookalike's methods would be handed the real zone."""
    if type(moment) is not datetime:
        raise TypeError(f"a time zone takes a datetime, not {type(moment).__name__}")
    return moment
