"""Time zones, for the module's Arrow timestamps."""

import functools
import re
import zoneinfo
from datetime import datetime, timedelta, timezone, tzinfo

from ._errors import InputError

# A day inside the years that `datetime` has.
_EARLIEST, _LATEST = -62_135_510_400, 253_402_214_400


@functools.cache
def _zone(name: str) -> tzinfo:
    if name == "UTC":
        return timezone.utc
    if fixed := re.fullmatch(r"([+-])(\d\d):?(\d\d)", name):
        ahead = timedelta(hours=int(fixed[2]), minutes=int(fixed[3]))
        return timezone(ahead if fixed[1] == "+" else -ahead)
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        raise InputError(f"the time zone {name!r} is not known\n  Install tzdata.") from None


def offset_at(zone: str, seconds: int) -> int:
    moment = datetime.fromtimestamp(min(max(seconds, _EARLIEST), _LATEST), _zone(zone))
    return (moment.utcoffset() or timedelta()) // timedelta(seconds=1)
